#include "results/compare/verdict_text.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

namespace fabmark::results {
namespace {

std::string ratio_text(double ratio) {
  return ratio < 100 ? fmt::format("{:.3f}", ratio) : fmt::format("{:.3g}", ratio);
}

std::string median_text(const Finding::Side& side) { return side.median ? figure_text(*side.median) : "-"; }

/// Stays in the rows' names: it is short, and a row should say what it is.
constexpr Trait always_shown = Trait::benchmark;

Traits shared_by_all(const std::vector<Finding>& findings, const PointKey& first) {
  Traits shared;
  for (const Trait trait : all_of_enum<Trait>()) {
    const auto agrees = [&](const Finding& finding) {
      return finding.all_sizes || finding.key[trait] == first[trait];
    };
    if (trait != always_shown && std::all_of(findings.begin(), findings.end(), agrees)) shared.add(trait);
  }
  return shared;
}

}  // namespace

std::string figure_text(double value) {
  const double size = std::abs(value);
  if (size != 0 && (size < 0.001 || size >= 1e12)) return fmt::format("{:.3g}", value);
  return fmt::format("{:.{}f}", value, size >= 1000 ? 0 : size >= 100 ? 1 : size >= 10 ? 2 : 3);
}

FindingCells cells_of(const Finding& finding, Traits hidden) {
  const std::optional<Judgement>& judgement = finding.judgement;
  const bool has_interval = judgement && finding.base.launches + finding.candidate.launches > 2;
  const bool paired = judgement && judgement->method == Method::paired;
  return {
      std::string(name_of(finding.verdict)),
      describe(finding.key, hidden) + (finding.all_sizes ? " (all sizes)" : ""),
      std::string(finding.metric->name),
      median_text(finding.base),
      median_text(finding.candidate),
      judgement ? ratio_text(judgement->ratio) : "-",
      has_interval ? fmt::format("{} to {}", ratio_text(judgement->low), ratio_text(judgement->high)) : "-",
      paired ? fmt::format("{} pairs", finding.base.launches)
             : fmt::format("{} / {}", finding.base.launches, finding.candidate.launches),
      finding.note,
  };
}

VerdictTable verdict_table(const Comparison& comparison, std::size_t most) {
  const std::vector<Finding>& findings = comparison.findings;
  const PointKey& first =
      std::find_if(findings.begin(), findings.end(), std::not_fn(&Finding::all_sizes))->key;
  const Traits shared = shared_by_all(findings, first);
  Traits own;
  for (const Trait trait : all_of_enum<Trait>()) {
    if (!shared.has(trait)) own.add(trait);
  }

  VerdictTable table{.common = describe(first.without_size(), own)};
  for (const Finding& finding : std::span(findings).first(std::min(most, findings.size()))) {
    table.rows.push_back(cells_of(finding, shared));
    table.verdicts.push_back(finding.verdict);
  }
  table.left_out = findings.size() - table.rows.size();
  return table;
}

std::string headline(const Comparison& comparison) {
  std::string counts;
  const auto add = [&](std::size_t count, std::string_view what) {
    if (count > 0) append_item(counts, ", ", fmt::format("{} {}", count, what));
  };
  const auto slower_overall = [](const Finding& one) {
    return one.all_sizes && one.verdict == Verdict::slower;
  };
  const auto benchmarks = static_cast<std::size_t>(
      std::count_if(comparison.findings.begin(), comparison.findings.end(), slower_overall));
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
  for (const Difference& difference : comparison.differences) {
    remarks.push_back(fmt::format("The sides differ in {}: {} in BASE, {} in NEW.", difference.column,
                                  difference.base, difference.candidate));
  }
  return remarks;
}

}  // namespace fabmark::results
