#include "results/trend/trend_text.hpp"

#include <algorithm>

#include "cli/command_line.hpp"
#include "results/document/document.hpp"

namespace fabmark::results {
namespace {

std::string counted(std::size_t count, std::string_view one, std::string_view several) {
  return fmt::format("{} {}", count, count == 1 ? one : several);
}

/// "'pingpong 8 B' and 3 more rows"
std::string some_of(std::span<const RowHistory* const> rows) {
  const std::string first = fmt::format("'{}'", row_name(*rows.front()));
  return rows.size() == 1
             ? first
             : fmt::format("{} and {}", first, counted(rows.size() - 1, "more row", "more rows"));
}

TextTable table_of(std::span<const Change::Row> rows) {
  TextTable table{{"verdict", "row", "metric", "before", "after", "ratio"},
                  [](std::size_t column) { return column >= 3; }};
  for (const Change::Row& row : rows) {
    const auto level = [&](double figure) { return row.history->all_sizes ? "-" : figure_text(figure); };
    table.rows.push_back(
        {{std::string(name_of(row.verdict)), row_name(*row.history), std::string(row.history->metric->name),
          level(row.before), level(row.after), figure_text(row.ratio)},
         row.verdict == ChangeVerdict::slower});
  }
  return table;
}

}  // namespace

std::vector<const Change*> worst_changes(const Trend& trend, std::size_t most) {
  std::vector<const Change*> changes(trend.changes.size());
  std::ranges::transform(trend.changes, changes.rbegin(), [](const Change& change) { return &change; });
  std::ranges::stable_sort(changes, {}, &Change::verdict);
  changes.resize(std::min(most, changes.size()));
  return changes;
}

std::string row_name(const RowHistory& row) {
  return describe(row.key()) + (row.all_sizes ? " (all sizes)" : "");
}

ChangeText text_of(const Change& change, const History& history, std::size_t most_rows) {
  const auto time = [&](std::size_t launch) { return time_text(history.launches[launch].time); };
  const auto [first, last] = change.place;
  const std::string& run_id = history.launches[last].run_id;
  const std::string when = change.place.is_step()
                               ? "Step at " + time(last)
                               : fmt::format("Drift from {} to {}", time(first), time(last));
  ChangeText text{fmt::format("{}, run {}", when, run_id),
                  table_of(std::span(change.rows).first(std::min(most_rows, change.rows.size())))};

  if (change.rows.size() > most_rows) {
    const std::span rest = std::span(change.rows).subspan(most_rows);
    const auto [least, most] = std::ranges::minmax(rest, {}, &Change::Row::ratio);
    text.notes.push_back(fmt::format("Not shown: {}, with ratios from {} to {}. --json has them all.",
                                     counted(rest.size(), "more row", "more rows"), figure_text(least.ratio),
                                     figure_text(most.ratio)));
  }
  if (change.place.is_step() && time(change.range.first) != time(change.range.last))
    text.notes.push_back(fmt::format("The noise allows any launch from {} to {}.", time(change.range.first),
                                     time(change.range.last)));
  const char* together = change.place.is_step() ? "with it" : "meanwhile";
  for (const auto& [column, before, after] : change.changed_with)
    text.notes.push_back(fmt::format("Changed {}: {} {} -> {}", together, column, before, after));
  if (change.changed_with.empty())
    text.notes.push_back(fmt::format("No recorded version, host, variable or label changed {}.", together));
  if (change.verdict() == ChangeVerdict::slower)
    text.notes.push_back("To accept it: --accept " + cli::shell_word(run_id));
  return text;
}

std::string extent_of(const History& history) {
  return fmt::format("{} in {}, from {} to {} (UTC)", counted(history.measured_rows, "row", "rows"),
                     counted(history.launches.size(), "launch", "launches"),
                     time_text(history.launches.front().time), time_text(history.launches.back().time));
}

std::string headline(const Trend& trend) {
  std::string counts = trend.wrong_data != nullptr ? "wrong data" : "";
  for (const ChangeVerdict verdict : all_of_enum<ChangeVerdict>()) {
    if (trend.count(verdict) > 0)
      append_item(counts, ", ",
                  fmt::format("{} {}", counted(trend.count(verdict), "change", "changes"), name_of(verdict)));
  }
  const char* outcome = trend.failed() ? "FAIL" : (trend.inconclusive() ? "PASS (inconclusive)" : "PASS");
  return fmt::format("{}: {}", outcome, counts.empty() ? "no change found" : counts);
}

std::vector<std::string> remarks_on(const Trend& trend) {
  std::vector<std::string> remarks{fmt::format(
      "Ratio is the cost after a change over that before it: above 1 is worse. The threshold is {:g}%.",
      trend.threshold * 100)};
  if (trend.wrong_data != nullptr) {
    remarks.push_back(fmt::format("Run {} of {} had wrong data.", trend.wrong_data->run_id,
                                  time_text(trend.wrong_data->time)));
  }
  if (!trend.too_short.empty())
    remarks.push_back(
        fmt::format("Too few nights for any step to be significant in {}.", some_of(trend.too_short)));
  if (!trend.stopped.empty())
    remarks.push_back(fmt::format("The latest launches have no figures for {}.", some_of(trend.stopped)));
  if (trend.history.rows_without_nights > 0) {
    remarks.push_back(
        fmt::format("In {} with fewer than {} nights, each launch was taken for one. Noise that launches "
                    "share can then pass for a change.",
                    counted(trend.history.rows_without_nights, "row", "rows"), fewest_nights));
  }
  for (const std::string& name : trend.unused_accepts)
    remarks.push_back(
        fmt::format("--accept {}: no change for the worse lies at a run with this id or date.", name));
  return remarks;
}

}  // namespace fabmark::results
