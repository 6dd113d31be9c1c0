#include "results/trend/trend_document.hpp"

#include <algorithm>
#include <array>

#include "cli/command_line.hpp"
#include "results/document/json.hpp"
#include "results/trend/trend_charts.hpp"

namespace fabmark::results {
namespace {

Tone tone_of(ChangeVerdict verdict) {
  return std::array{Tone::bad, Tone::neutral, Tone::neutral, Tone::good}[static_cast<std::size_t>(verdict)];
}

std::string heading_of(const Change& change, const History& history) {
  const DatedLaunch& last = history.launches[change.place.last];
  const std::string start =
      change.place.is_step()
          ? "Step at"
          : fmt::format("Drift from {} to", time_text(history.launches[change.place.first].time));
  return fmt::format("{} {}, run {}", start, time_text(last.time), last.run_id);
}

VerdictTable table_of(const Change& change) {
  using enum VerdictTable::Content;
  VerdictTable table{
      {{"verdict"}, {"row", prose}, {"metric"}, {"before", figure}, {"after", figure}, {"ratio", figure}}};
  const std::size_t shown = std::min<std::size_t>(change.rows.size(), 8);
  table.rows_left_out = change.rows.size() - shown;
  for (const auto& [row, verdict, before, after, ratio] : std::span(change.rows).first(shown)) {
    table.rows.push_back({{std::string(name_of(verdict)), row->name(), std::string(row->metric->name),
                           row->all_sizes ? "-" : figure_text(before),
                           row->all_sizes ? "-" : figure_text(after), figure_text(ratio)},
                          tone_of(verdict)});
  }
  return table;
}

std::vector<std::string> notes_on(const Change& change, const History& history) {
  const auto time = [&](std::size_t launch) { return time_text(history.launches[launch].time); };
  std::vector<std::string> notes;
  if (change.may_be_drift) notes.emplace_back("A slow drift would fit about as well as this step.");
  if (change.place.is_step() && time(change.range.first) != time(change.range.last))
    notes.push_back(fmt::format("The noise allows any launch from {} to {}.", time(change.range.first),
                                time(change.range.last)));
  const char* together = change.place.is_step() && !change.may_be_drift ? "with it" : "meanwhile";
  for (const auto& [column, before, after] : change.changed_with)
    notes.push_back(fmt::format("Changed {}: {} {} -> {}", together, column, before, after));
  if (change.changed_with.empty())
    notes.push_back(fmt::format("No recorded version, host, variable or label changed {}.", together));
  if (change.verdict() == ChangeVerdict::slower)
    notes.push_back("To accept it: --accept " + cli::shell_word(history.launches[change.place.last].run_id));
  return notes;
}

/// "'pingpong 8 B' and 3 more rows"
std::string some_rows(const RowHistory& first, std::size_t count) {
  return fmt::format("'{}'{}", first.name(),
                     count > 1 ? " and " + count_text(count - 1, "more row", "more rows") : "");
}

/// One sentence on doubts of one kind. It names the first row.
std::string sentence_on(std::span<const RowDoubt> doubts, const History& history) {
  const RowDoubt& first = doubts.front();
  const std::string rows = some_rows(*first.row, doubts.size());
  const DatedLaunch& latest = history.launches[first.row->night(first.row->nights() - 1).front().launch];
  switch (first.kind) {
    case RowDoubt::Kind::far_night:
      return fmt::format(
          "The night of {}, run {}, is far outside the history of {}: ratio {}. It fails if that lasts.",
          time_text(latest.time), latest.run_id, rows, figure_text(first.ratio));
    case RowDoubt::Kind::unproven_change:
      return fmt::format("Too few nights to tell a change from noise that lasts in {}: ratio {}.", rows,
                         figure_text(first.ratio));
    case RowDoubt::Kind::too_few_nights:
      return fmt::format("Too few nights for any step to be significant in {}.", rows);
    case RowDoubt::Kind::stopped:
      break;
  }
  return fmt::format("The latest launches have no figures for {}.", rows);
}

std::vector<std::string> findings_on(const Trend& trend) {
  std::vector<std::string> findings;
  if (const DatedLaunch* launch = trend.wrong_data)
    findings.push_back(fmt::format("Run {} of {} had wrong data.", launch->run_id, time_text(launch->time)));
  for (auto first = trend.doubts.begin(); first != trend.doubts.end();) {
    const auto alike = std::ranges::equal_range(trend.doubts, first->kind, {}, &RowDoubt::kind);
    findings.push_back(sentence_on(alike, trend.history));
    first = alike.end();
  }
  const std::span rows = std::span(trend.history.rows).first(trend.history.measured_rows);
  for (const Caveat caveat : all_of_enum<Caveat>()) {
    const auto has_it = [&](const RowHistory& row) {
      return row.points.back().caveats[static_cast<std::size_t>(caveat)];
    };
    if (const auto first = std::ranges::find_if(rows, has_it); first != rows.end())
      findings.push_back(fmt::format("The latest launch of {} has the caveat '{}'.",
                                     some_rows(*first, std::ranges::count_if(rows, has_it)),
                                     name_of(caveat)));
  }
  for (const std::string& name : trend.unused_accepts)
    findings.push_back(
        fmt::format("--accept {}: no change for the worse lies at a run with this id or date.", name));
  return findings;
}

std::string summary_of(const Trend& trend) {
  std::string summary = trend.wrong_data != nullptr ? "wrong data" : "";
  for (const ChangeVerdict verdict : all_of_enum<ChangeVerdict>()) {
    if (const std::size_t count = trend.count(verdict); count > 0)
      append_item(summary, ", ",
                  fmt::format("{} {}", count_text(count, "change", "changes"), name_of(verdict)));
  }
  const auto has = [&](RowDoubt::Kind kind) {
    return std::ranges::count(trend.doubts, kind, &RowDoubt::kind) > 0;
  };
  if (has(RowDoubt::Kind::far_night)) append_item(summary, ", ", "the latest night is far worse");
  if (summary.empty() && has(RowDoubt::Kind::unproven_change)) return "worse, but that may be noise";
  return summary.empty() ? "no change found" : summary;
}

/// One for each row, so that its name stays the same from night to night.
std::vector<TestCase> test_cases_of(const Trend& trend) {
  using enum TestCase::State;
  const History& history = trend.history;
  std::vector<TestCase> cases;
  for (const RowHistory& row : history.rows) {
    const std::string& benchmark = row.key()[KeyColumn::benchmark];
    cases.push_back({benchmark.empty() ? "fabmark" : benchmark, row.name(), passed, "slower"});
  }
  for (const RowDoubt& doubt : trend.doubts) {
    TestCase& test = cases[history.index_of(*doubt.row)];
    test.state = skipped;
    append_word(test.message, sentence_on({&doubt, 1}, history));
  }
  for (const Change& change : trend.changes) {
    for (const Change::Row& row : change.rows) {
      TestCase& test = cases[history.index_of(*row.history)];
      if (row.verdict == ChangeVerdict::slower) test.state = failed;
      add_note(test.message, fmt::format("{}: {}, ratio {:.3f}", heading_of(change, history),
                                         name_of(row.verdict), row.ratio));
    }
  }
  if (trend.wrong_data != nullptr)
    cases.push_back({"fabmark", "data", failed, "wrong", "wrong data in run " + trend.wrong_data->run_id});
  return cases;
}

JsonData json_of(const Change::Row& row) {
  const RowHistory& history = *row.history;
  JsonData json{{"verdict", name_of(row.verdict)}};
  add_key(json, history.key());
  json.update({{"all_sizes", history.all_sizes},
               {"metric", history.metric->name},
               {"before", history.all_sizes ? JsonData() : json_figure(row.before)},
               {"after", history.all_sizes ? JsonData() : json_figure(row.after)},
               {"ratio", json_figure(row.ratio)}});
  return json;
}

/// The middle one of the single rows that have the change's verdict. The worst would overstate the change,
/// since the noise picks it.
const Change::Row& typical_row(const Change& change) {
  const auto rows = std::ranges::equal_range(change.rows, change.verdict(), {}, &Change::Row::verdict);
  const auto single =
      std::ranges::find_if(rows, [](const Change::Row& row) { return !row.history->all_sizes; });
  const auto begin = single == rows.end() ? rows.begin() : single;
  return begin[(rows.end() - begin - 1) / 2];
}

JsonData json_of(const Change& change, std::span<const DatedLaunch> launches) {
  JsonData json{{"kind", change.place.is_step() ? "step" : "drift"},
                {"may_be_drift", change.may_be_drift},
                {"run_id", launches[change.place.last].run_id},
                {"time", iso_time_text(launches[change.place.last].time)},
                {"earliest_run_id", launches[change.range.first].run_id},
                {"latest_run_id", launches[change.range.last].run_id}};
  json.update(json_of(typical_row(change)));
  json["changed_with"] = JsonData::array();
  for (const auto& [column, before, after] : change.changed_with)
    json["changed_with"].push_back({{"column", column}, {"before", before}, {"after", after}});
  for (const Change::Row& row : change.rows) json["rows"].push_back(json_of(row));
  return json;
}

JsonData json_of(const Trend& trend, const std::vector<std::string>& remarks) {
  JsonData json{{"remarks", remarks},
                {"wrong_data", trend.wrong_data != nullptr},
                {"threshold_percent", json_figure(trend.threshold * 100)},
                {"launches", trend.history.launches.size()},
                {"measured_rows", trend.history.measured_rows},
                {"doubts", JsonData::array()},
                {"changes", JsonData::array()}};
  for (const auto& [row, kind, ratio] : trend.doubts) {
    JsonData& doubt = json["doubts"].emplace_back(
        JsonData{{"kind", name_of(kind)}, {"ratio", ratio > 1 ? json_figure(ratio) : JsonData()}});
    add_key(doubt, row->key());
  }
  for (const std::string& finding : findings_on(trend)) json["remarks"].push_back(finding);
  for (const Change& change : trend.changes)
    json["changes"].push_back(json_of(change, trend.history.launches));
  return json;
}

}  // namespace

VerdictDocument document_of(const Trend& trend) {
  const History& history = trend.history;
  const std::vector remarks{fmt::format(
      "Ratio is the cost after a change over that before it: above 1 is worse. The threshold is {:g}%.",
      trend.threshold * 100)};
  VerdictDocument document{
      .conclusion = trend.inconclusive() ? Conclusion::passed_with_doubt : Conclusion::passed,
      .summary = summary_of(trend),
      .subject = {fmt::format(
          "{} in {}, from {} to {} (UTC)", count_text(history.measured_rows, "row", "rows"),
          count_text(history.launches.size(), "launch", "launches"), time_text(history.launches.front().time),
          time_text(history.launches.back().time))},
      .findings = findings_on(trend),
      .remarks = remarks,
      .test_cases = [&trend] { return test_cases_of(trend); },
      .data = [&trend, remarks] { return json_of(trend, remarks); },
      .sheet = [&trend] { return trend_grid(trend); }};
  if (trend.failed()) document.conclusion = Conclusion::failed;
  for (const Change& change : trend.changes)
    document.sections.push_back({heading_of(change, history), tone_of(change.verdict()), table_of(change),
                                 notes_on(change, history),
                                 [&] { return change_chart(trend, change, typical_row(change)); }});
  return document;
}

}  // namespace fabmark::results
