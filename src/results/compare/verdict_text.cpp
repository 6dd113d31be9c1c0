#include "results/compare/verdict_text.hpp"

#include <algorithm>
#include <cmath>
#include <span>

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

/// The row's note, and what its launches leave open.
std::string note_on(const RowVerdict& row) {
  std::string note = row.note;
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

}  // namespace

std::string figure_text(double value) {
  const double size = std::abs(value);
  if (size != 0 && (size < 0.001 || size >= 1e12)) return fmt::format("{:.3g}", value);
  return fmt::format("{:.{}f}", value, size >= 1000 ? 0 : size >= 100 ? 1 : size >= 10 ? 2 : 3);
}

VerdictCells cells_of(const RowVerdict& row, const KeyColumns& hidden) {
  const std::optional<TestOutcome>& outcome = row.outcome;
  const bool has_interval = outcome && row.base.launches + row.candidate.launches > 2;
  const bool paired = outcome && outcome->kind == TestKind::paired;
  return {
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
}

VerdictTable verdict_table(const Comparison& comparison, std::size_t most) {
  const std::vector<RowVerdict>& verdicts = comparison.verdicts;
  std::vector<const RowKey*> keys;
  for (const RowVerdict& row : verdicts) {
    if (!row.all_sizes) keys.push_back(&row.key);
  }
  KeyColumns shared = shared_columns(keys);
  shared.erase(KeyColumn::benchmark);  // a row's name should always say what it measures

  VerdictTable table{.common = describe(keys[0]->without_size(), all_columns_but(shared))};
  for (const RowVerdict& row : std::span(verdicts).first(std::min(most, verdicts.size()))) {
    table.rows.push_back(cells_of(row, shared));
  }
  table.left_out = verdicts.size() - table.rows.size();
  return table;
}

std::string headline(const Comparison& comparison) {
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
  const char* outcome =
      comparison.failed() ? "FAIL" : (comparison.inconclusive() ? "PASS (inconclusive)" : "PASS");
  return fmt::format("{}: {}", outcome, counts);
}

std::vector<std::string> remarks_on(const Comparison& comparison) {
  std::vector<std::string> remarks{
      fmt::format("Ratio is the cost of NEW over that of BASE: above 1 is worse. The threshold is {:g}%.",
                  comparison.threshold * 100)};
  if (comparison.untested > 0) {
    remarks.push_back(fmt::format(
        "Too few launches for a significance test on {} {}: medians were compared with the threshold, which "
        "noise can pass. At least {} launches a side are needed.",
        comparison.untested, comparison.untested == 1 ? "row" : "rows", comparison.launches_needed));
  }
  if (comparison.pools_unnamed_logs) {
    remarks.emplace_back(
        "Some logs do not say which collective or benchmark they are of, so those with rows of the same kind "
        "were taken for launches of one. "
        "Keep the tool's title lines, or for nccl-tests and ucx_perftest put the test in each file's name, "
        "as in "
        "alltoall.1 or tag_bw.1.");
  }
  for (const Difference& difference : comparison.differences) {
    remarks.push_back(fmt::format("The sides differ in {}: {} in BASE, {} in NEW.", difference.column,
                                  difference.base, difference.candidate));
  }
  return remarks;
}

}  // namespace fabmark::results
