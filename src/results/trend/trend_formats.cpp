#include "results/trend/trend_formats.hpp"

#include <algorithm>

#include "results/compare/documents.hpp"
#include "results/document/escape.hpp"
#include "results/schema/formats.hpp"
#include "results/trend/trend_text.hpp"

namespace fabmark::results {
namespace {

constexpr std::size_t most_listed_rows = 8;

std::string terminal_trend(const Trend& trend) {
  const auto line = [](const std::string& text) { return printable(text) + "\n"; };
  std::string text = fmt::format("# {}\n\n", extent_of(trend.history));
  for (const Change& change : trend.changes) {
    const ChangeText parts = text_of(change, trend.history, most_listed_rows);
    text += line(parts.heading) + terminal_table(parts.rows) + joined(parts.notes, "", line) + "\n";
  }
  return text + joined(remarks_on(trend), "", line) + line(headline(trend));
}

std::string markdown_trend(const Trend& trend) {
  constexpr std::size_t most_changes = 30;  // GitHub takes 65,536 characters in a comment
  const auto item = [](const std::string& text) { return fmt::format("- {}\n", markdown_text(text)); };
  std::string text = fmt::format("### fabmark {}\n\n{}\n\n", headline(trend), extent_of(trend.history));
  for (const Change* change : worst_changes(trend, most_changes)) {
    const ChangeText parts = text_of(*change, trend.history, most_listed_rows);
    text += fmt::format("#### {}\n\n{}\n{}\n", markdown_text(parts.heading), markdown_table(parts.rows),
                        joined(parts.notes, "", item));
  }
  if (trend.changes.size() > most_changes)
    text += fmt::format("{} more changes are not shown; --json has them all.\n\n",
                        trend.changes.size() - most_changes);
  return text + joined(remarks_on(trend), "\n\n", markdown_text) + "\n";
}

/// A test case for each row, so that its name stays the same from night to night.
std::string junit_trend(const Trend& trend) {
  using enum JunitCase::Outcome;
  const std::vector<RowHistory>& rows = trend.history.rows;
  std::vector<JunitCase> cases;
  for (const RowHistory& row : rows) {
    const std::string& benchmark = row.key()[KeyColumn::benchmark];
    cases.push_back({benchmark.empty() ? "fabmark" : benchmark, row_name(row), passed, "slower"});
  }
  const auto case_of = [&](const RowHistory* row) -> JunitCase& {
    return cases[trend.history.index_of(*row)];
  };
  for (const auto& [unjudged, reason] :
       {std::pair(&trend.too_short, "too few nights"), {&trend.stopped, "not in the latest launches"}}) {
    for (const RowHistory* row : *unjudged) {
      case_of(row).outcome = skipped;
      add_note(case_of(row).message, reason);
    }
  }
  for (const Change& change : trend.changes) {
    const ChangeText parts = text_of(change, trend.history, change.rows.size());
    for (const Change::Row& row : change.rows) {
      if (row.verdict == ChangeVerdict::slower) case_of(row.history).outcome = failed;
      add_note(case_of(row.history).message,
               fmt::format("{}: {}, ratio {:.3f}", parts.heading, name_of(row.verdict), row.ratio));
    }
  }
  if (trend.wrong_data != nullptr)
    cases.push_back({"fabmark", "data", failed, "wrong", "wrong data in run " + trend.wrong_data->run_id});
  return junit_document(cases, remarks_on(trend));
}

std::string json_fields(const Change::Row& row) {
  const auto level = [&](double figure) {
    return row.history->all_sizes ? "null" : fmt::format("{:.6g}", figure);
  };
  return fmt::format(
      R"("verdict": "{}", {}, "all_sizes": {}, "metric": "{}", "before": {}, "after": {}, "ratio": {:.6g})",
      name_of(row.verdict), json_key(row.history->key()), row.history->all_sizes, row.history->metric->name,
      level(row.before), level(row.after), row.ratio);
}

/// The middle one of the single rows that have the change's verdict. The worst would overstate the change,
/// since the noise picks it.
const Change::Row& typical_row(const Change& change) {
  const auto end = std::ranges::find_if(
      change.rows, [&](const Change::Row& row) { return row.verdict != change.verdict(); });
  const auto single =
      std::find_if(change.rows.begin(), end, [](const Change::Row& row) { return !row.history->all_sizes; });
  const auto begin = single == end ? change.rows.begin() : single;
  return begin[(end - begin - 1) / 2];
}

std::string json_change(const Change& change, const History& history) {
  const auto run_id = [&](std::size_t launch) { return json_string(history.launches[launch].run_id); };
  const auto difference = [](const Difference& one) {
    return fmt::format(R"({{"column": "{}", "before": {}, "after": {}}})", one.column, json_string(one.base),
                       json_string(one.candidate));
  };
  return fmt::format(
      R"({{"kind": "{}", "run_id": {}, "time": "{}", "earliest_run_id": {}, "latest_run_id": {},
 {},
 "changed_with": [{}],
 "rows": [
{}]}})",
      change.place.is_step() ? "step" : "drift", run_id(change.place.last),
      iso_time_text(history.launches[change.place.last].time), run_id(change.range.first),
      run_id(change.range.last), json_fields(typical_row(change)),
      joined(change.changed_with, ", ", difference), joined(change.rows, ",\n", [](const Change::Row& row) {
        return fmt::format("  {{{}}}", json_fields(row));
      }));
}

std::string json_trend(const Trend& trend) {
  const History& history = trend.history;
  return fmt::format(
      R"({{"passed": {}, "inconclusive": {}, "wrong_data": {}, "threshold_percent": {:g}, "launches": {}, "measured_rows": {},
"remarks": [{}],
"changes": [
{}
]}}
)",
      !trend.failed(), !trend.failed() && trend.inconclusive(), trend.wrong_data != nullptr,
      trend.threshold * 100, history.launches.size(), history.measured_rows,
      joined(remarks_on(trend), ", ", json_string),
      joined(trend.changes, ",\n", [&](const Change& change) { return json_change(change, history); }));
}

}  // namespace

std::string trend_in(VerdictFormat format, const Trend& trend) {
  switch (format) {
    case VerdictFormat::markdown:
      return markdown_trend(trend);
    case VerdictFormat::junit:
      return junit_trend(trend);
    case VerdictFormat::json:
      return json_trend(trend);
    case VerdictFormat::terminal:
      break;
  }
  return terminal_trend(trend);
}

}  // namespace fabmark::results
