#include "results/compare/comparison_document.hpp"

#include <algorithm>
#include <cmath>

#include "results/document/json.hpp"

namespace fabmark::results {
namespace {

std::string ratio_text(double ratio) {
  return ratio < 100 ? fmt::format("{:.3f}", ratio) : fmt::format("{:.3g}", ratio);
}

std::string median_text(const RowVerdict::Side& side) {
  return side.median ? figure_text(*side.median) : "-";
}

/// "about 12 more pairs"
std::string further_launches(std::size_t count, const TestOutcome& outcome) {
  const char* bound = !outcome.has_interval ? "at least" : (count < most_further_launches ? "about" : "over");
  const bool one = count == 1;
  if (outcome.kind == TestKind::paired)
    return fmt::format("{} {} more {}", bound, count, one ? "pair" : "pairs");
  return fmt::format("{} {} more {} a side", bound, count, one ? "launch" : "launches");
}

/// "BASE", "NEW" or "both", for the sides that have a caveat, or else nothing.
std::string_view sides_with(Caveat caveat, const RowVerdict& row) {
  const bool in_base = row.base.caveats.contains(caveat);
  if (!row.candidate.caveats.contains(caveat)) return in_base ? "BASE" : "";
  return in_base ? "both" : "NEW";
}

/// The row's note, its caveats, and what its launches leave open.
std::string note_on(const RowVerdict& row) {
  std::string note = row.note;
  for (const Caveat caveat : all_of_enum<Caveat>()) {
    const std::string_view sides = sides_with(caveat, row);
    if (!sides.empty()) add_note(note, fmt::format("{} in {}", name_of(caveat), sides));
  }
  if (!row.outcome) return note;
  const TestOutcome& outcome = *row.outcome;
  if (outcome.verdict == Verdict::unclear && outcome.has_interval) {
    // Rounded up, so that it never claims too much.
    add_note(note,
             fmt::format("rules out more than {:g}% slower", std::ceil((outcome.high - 1) * 1000) / 10));
  } else if (outcome.verdict == Verdict::unclear) {
    add_note(note, "rules out nothing yet");
  }
  if (row.more_launches) add_note(note, "needs " + further_launches(*row.more_launches, outcome));
  return note;
}

Tone tone_of(Verdict verdict) {
  if (fails_gate(verdict)) return Tone::bad;
  if (verdict <= Verdict::skipped) return Tone::doubtful;
  if (verdict == Verdict::same) return Tone::routine;
  return verdict == Verdict::faster ? Tone::good : Tone::neutral;
}

VerdictTable empty_table() {
  using enum VerdictTable::Content;
  return {{{"verdict"},
           {"row", prose},
           {"metric"},
           {"base", figure},
           {"new", figure},
           {"ratio", figure},
           {"95% interval", figure, true},
           {"launches", figure, true},
           {"note", prose}}};
}

VerdictTable::Row table_row(const RowVerdict& row, const KeyColumns& hidden) {
  const std::optional<TestOutcome>& outcome = row.outcome;
  const bool has_interval = outcome && row.base.launches + row.candidate.launches > 2;
  const bool paired = outcome && outcome->kind == TestKind::paired;
  std::vector<std::string> cells{
      std::string(name_of(row.verdict)),
      describe(row.key, hidden) + (row.all_sizes ? " (all sizes)" : ""),
      std::string(row.metric->name),
      median_text(row.base),
      median_text(row.candidate),
      outcome ? ratio_text(outcome->ratio) : "-",
      has_interval ? fmt::format("{} to {}", ratio_text(outcome->low), ratio_text(outcome->high)) : "-",
      paired ? fmt::format("{} pairs", row.base.launches)
             : fmt::format("{} / {}", row.base.launches, row.candidate.launches),
      note_on(row),
  };
  return {std::move(cells), tone_of(row.verdict)};
}

VerdictTable table_of(const Comparison& comparison, const KeyColumns& hidden) {
  constexpr std::size_t most_routine_rows = 2000;  // no writer shows more
  VerdictTable table = empty_table();
  std::size_t routine_rows = 0;
  for (const RowVerdict& row : comparison.verdicts) {
    if (row.verdict == Verdict::same && ++routine_rows > most_routine_rows) {
      ++table.rows_left_out;
    } else {
      table.rows.push_back(table_row(row, hidden));
    }
  }
  return table;
}

std::string summary_of(const Comparison& comparison) {
  std::string counts;
  const auto add = [&](std::size_t count, std::string_view what) {
    if (count > 0) append_item(counts, ", ", fmt::format("{} {}", count, what));
  };
  const auto slower_overall = [](const RowVerdict& one) {
    return one.all_sizes && one.verdict == Verdict::slower;
  };
  const auto benchmarks = static_cast<std::size_t>(
      std::count_if(comparison.verdicts.begin(), comparison.verdicts.end(), slower_overall));
  add(benchmarks, benchmarks == 1 ? "benchmark slower over all sizes" : "benchmarks slower over all sizes");
  for (const Verdict verdict : all_of_enum<Verdict>()) add(comparison.rows(verdict), name_of(verdict));
  return counts;
}

std::vector<std::string> findings_on(const Comparison& comparison) {
  std::vector<std::string> findings;
  const auto rows_with = [&](const auto& condition) {
    return static_cast<std::size_t>(std::ranges::count_if(comparison.verdicts, condition));
  };
  for (const Caveat caveat : all_of_enum<Caveat>()) {
    const std::size_t rows =
        rows_with([&](const RowVerdict& row) { return !sides_with(caveat, row).empty(); });
    if (rows == 0) continue;
    findings.push_back(fmt::format("Take the verdict on {} with care ({}): {}.",
                                   count_text(rows, "row", "rows"), name_of(caveat), meaning_of(caveat)));
  }
  if (const std::size_t rows = rows_with(&RowVerdict::needs_second_launch); rows > 0) {
    findings.push_back(
        fmt::format("{} beyond the threshold, but one launch cannot tell a slowdown from noise. Give each "
                    "side 2 launches or more, as "
                    "fabmark-ab does, or state the noise with --threshold PERCENT.",
                    count_text(rows, "row is", "rows are")));
  }
  return findings;
}

std::vector<std::string> remarks_on(const Comparison& comparison) {
  std::vector<std::string> remarks{
      fmt::format("Ratio is the cost of NEW over that of BASE: above 1 is worse. The threshold is {:g}%.",
                  comparison.threshold * 100)};
  if (comparison.untested > 0) {
    const bool has_student = std::ranges::any_of(comparison.verdicts, [](const RowVerdict& row) {
      return row.outcome && row.outcome->kind == TestKind::student;
    });
    remarks.push_back(
        fmt::format("Too few launches for a rank test on {}, so {}. At least {} launches a side are needed.",
                    count_text(comparison.untested, "row", "rows"),
                    has_student ? "the noise was estimated over all rows, and only large changes show"
                                : "the ratio was compared with the threshold",
                    comparison.launches_needed));
  }
  if (comparison.pools_unnamed_logs) {
    remarks.emplace_back(
        "Some logs do not say which collective or benchmark they are of, so those with rows of the same kind "
        "were taken for launches of one. Keep the tool's title lines, or for nccl-tests and ucx_perftest put "
        "the test in each file's name, as in alltoall.1 or tag_bw.1.");
  }
  for (const Difference& difference : comparison.differences) {
    if (difference.column == "libraries") continue;  // the subject has them
    remarks.push_back(fmt::format("The sides differ in {}: {} in BASE, {} in NEW.", difference.column,
                                  difference.base, difference.candidate));
  }
  return remarks;
}

std::vector<TestCase> test_cases_of(const Comparison& comparison) {
  using enum TestCase::State;
  const VerdictTable table = empty_table();
  std::vector<TestCase> cases;
  for (const RowVerdict& row : comparison.verdicts) {
    const VerdictTable::Row text = table_row(row, {});
    const bool undecided = row.verdict == Verdict::skipped || row.needs_second_launch;
    const std::string& benchmark = row.key[KeyColumn::benchmark];
    cases.push_back({.group = benchmark.empty() ? "fabmark" : benchmark,
                     .name = text.cells[1],
                     .state = fails_gate(row.verdict) ? failed : (undecided ? skipped : passed),
                     .failure_type = text.cells[0],
                     .message = text.cells[0] + ", " + table.details_of(text)});
  }
  return cases;
}

JsonData json_of(const RowVerdict& row) {
  constexpr int all_digits = 17;
  const std::optional<TestOutcome>& outcome = row.outcome;
  JsonData json{{"verdict", name_of(row.verdict)}};
  add_key(json, row.key);
  json["all_sizes"] = row.all_sizes;
  json["metric"] = row.metric->name;
  json["base"] = json_figure(row.base.median, all_digits);
  json["new"] = json_figure(row.candidate.median, all_digits);
  json["base_launches"] = row.base.launches;
  json["new_launches"] = row.candidate.launches;
  json["ratio"] = outcome ? json_figure(outcome->ratio) : JsonData();
  json["low"] = outcome ? json_figure(outcome->low) : JsonData();
  json["high"] = outcome ? json_figure(outcome->high) : JsonData();
  json["p"] = outcome ? json_figure(outcome->p, all_digits) : JsonData();
  json["test"] = outcome ? JsonData(name_of(outcome->kind)) : JsonData();
  for (const auto& [name, side] : {std::pair("base_caveats", &row.base), {"new_caveats", &row.candidate}}) {
    JsonData& caveats = json[name] = JsonData::array();
    for (const Caveat caveat : side->caveats) caveats.push_back(name_of(caveat));
  }
  json["note"] = or_null(row.note);
  json["more_launches"] = or_null(row.more_launches);
  return json;
}

JsonData json_of(const Comparison& comparison) {
  JsonData json{{"base", comparison.base_name},
                {"new", comparison.candidate_name},
                {"base_libraries", or_null(comparison.base_libraries)},
                {"new_libraries", or_null(comparison.candidate_libraries)},
                {"threshold_percent", json_figure(comparison.threshold * 100)},
                {"untested_rows", comparison.untested},
                {"launches_needed", comparison.launches_needed}};
  for (const Verdict verdict : all_of_enum<Verdict>())
    json["counts"][std::string(name_of(verdict))] = comparison.rows(verdict);
  json["differences"] = JsonData::array();
  for (const auto& [column, base, candidate] : comparison.differences)
    json["differences"].push_back({{"column", column}, {"base", base}, {"new", candidate}});
  for (const RowVerdict& row : comparison.verdicts) json["rows"].push_back(json_of(row));
  return json;
}

/// The `shared` columns, and those that a program chose for itself if the rows differ without them.
KeyColumns unneeded_columns(const std::vector<const RowKey*>& keys, KeyColumns shared) {
  std::set<RowKey> short_keys;
  for (const RowKey* key : keys) short_keys.insert(key->without(chosen_columns));
  if (short_keys.size() == keys.size()) shared.insert(chosen_columns.begin(), chosen_columns.end());
  return shared;
}

}  // namespace

VerdictDocument document_of(const Comparison& comparison) {
  std::vector<const RowKey*> keys;
  for (const RowVerdict& row : comparison.verdicts) {
    if (!row.all_sizes) keys.push_back(&row.key);
  }
  KeyColumns shared = shared_columns(keys);
  shared.erase(KeyColumn::benchmark);  // a row's name should always say what it measures

  VerdictDocument document{
      .conclusion = comparison.conclusion(),
      .summary = summary_of(comparison),
      .subject = {fmt::format("BASE {}, NEW {}", comparison.base_name, comparison.candidate_name)},
      .findings = findings_on(comparison),
      .remarks = remarks_on(comparison),
      .test_cases = [&comparison] { return test_cases_of(comparison); },
      .data = [&comparison] { return json_of(comparison); }};
  document.sections.push_back(
      {.table = table_of(comparison, shared), .brief = table_of(comparison, unneeded_columns(keys, shared))});
  if (!comparison.base_libraries.empty())
    document.subject.push_back("BASE loaded " + comparison.base_libraries);
  if (!comparison.candidate_libraries.empty())
    document.subject.push_back("NEW loaded " + comparison.candidate_libraries);
  const std::string common = describe(keys[0]->without_size(), all_columns_but(shared));
  if (!common.empty()) document.subject.push_back("all rows: " + common);
  return document;
}

}  // namespace fabmark::results
