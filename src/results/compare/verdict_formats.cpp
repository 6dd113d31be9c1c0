#include "results/compare/verdict_formats.hpp"

#include <algorithm>

#include "results/compare/documents.hpp"
#include "results/compare/escape.hpp"
#include "results/compare/verdict_text.hpp"
#include "results/schema/formats.hpp"

namespace fabmark::results {
namespace {

std::string left_out_line(const VerdictTable& table) {
  return table.left_out == 0
             ? ""
             : fmt::format("{} more rows are not shown; --json has them all.\n", table.left_out);
}

TextTable text_table(const VerdictTable& table, const Comparison& comparison) {
  TextTable text{{verdict_titles.begin(), verdict_titles.end()}, is_figure_cell};
  for (const VerdictCells& cells : table.rows)
    text.rows.push_back(
        {{cells.begin(), cells.end()}, fails_gate(comparison.verdicts[text.rows.size()].verdict)});
  return text;
}

JunitCase junit_case(const RowVerdict& row) {
  using enum JunitCase::Outcome;
  const VerdictCells cells = cells_of(row);
  std::string details;
  for (std::size_t i = 2; i < cells.size(); ++i) {
    if (!cells[i].empty() && cells[i] != "-") details += fmt::format(", {} {}", verdict_titles[i], cells[i]);
  }
  const std::string& benchmark = row.key[KeyColumn::benchmark];
  return {.group = benchmark.empty() ? "fabmark" : benchmark,
          .name = cells[1],
          .outcome = fails_gate(row.verdict) ? failed : (row.verdict == Verdict::skipped ? skipped : passed),
          .failure_type = cells[0],
          .message = cells[0] + details};
}

template <class Number>
std::string json_number(const std::optional<Number>& value) {
  return value ? fmt::format("{}", *value) : "null";
}

std::string json_verdict(const RowVerdict& row) {
  std::string text = fmt::format(
      R"({{"verdict": "{}", {}, "all_sizes": {}, "metric": "{}", "base": {}, "new": {}, "base_launches": {}, )"
      R"("new_launches": {})",
      name_of(row.verdict), json_key(row.key), row.all_sizes, row.metric->name, json_number(row.base.median),
      json_number(row.candidate.median), row.base.launches, row.candidate.launches);
  if (const auto& outcome = row.outcome) {
    text += fmt::format(R"(, "ratio": {:.6g}, "low": {:.6g}, "high": {:.6g}, "p": {}, "test": "{}")",
                        outcome->ratio, outcome->low, outcome->high, json_number(outcome->p),
                        name_of(outcome->kind));
  } else {
    text += R"(, "ratio": null, "low": null, "high": null, "p": null, "test": null)";
  }
  return text + fmt::format(R"(, "note": {}, "more_launches": {}}})",
                            row.note.empty() ? "null" : json_string(row.note),
                            json_number(row.more_launches));
}

}  // namespace

std::string json_key(const RowKey& key) {
  std::string text;
  for (const KeyColumn column : all_of_enum<KeyColumn>()) {
    const std::string& value = key[column];
    const bool is_number = column == KeyColumn::ranks || column == KeyColumn::streams;
    text += fmt::format(R"("{}": {}, )", name_of(column),
                        value.empty() ? "null" : (is_number ? value : json_string(value)));
  }
  return text + fmt::format(R"("bytes": {}, "step": {})", json_number(key.bytes), json_number(key.step));
}

std::string terminal_verdicts(const Comparison& comparison) {
  constexpr std::size_t most_same = 200;
  const auto differs = [](const RowVerdict& one) { return one.verdict != Verdict::same; };
  const auto differing = static_cast<std::size_t>(
      std::count_if(comparison.verdicts.begin(), comparison.verdicts.end(), differs));
  const VerdictTable table = verdict_table(comparison, differing + most_same);

  std::string text = fmt::format("# BASE {}, NEW {}\n", printable(comparison.base_name),
                                 printable(comparison.candidate_name));
  if (!table.common.empty()) text += fmt::format("# all rows: {}\n", printable(table.common));
  text += terminal_table(text_table(table, comparison)) + left_out_line(table) + "\n";
  for (const std::string& remark : remarks_on(comparison)) text += printable(remark) + "\n";
  return text + headline(comparison) + "\n";
}

std::string markdown_verdicts(const Comparison& comparison) {
  // GitHub takes 65,536 characters in a comment.
  constexpr std::size_t most_rows = 200;
  const VerdictTable table = verdict_table(comparison, most_rows);
  std::string text = fmt::format("### fabmark {}\n\n", headline(comparison));
  if (!table.common.empty()) text += fmt::format("All rows: {}\n\n", markdown_text(table.common));
  text += markdown_table(text_table(table, comparison)) + "\n" + left_out_line(table);
  for (const std::string& remark : remarks_on(comparison))
    text += fmt::format("- {}\n", markdown_text(remark));
  return text;
}

std::string junit_verdicts(const Comparison& comparison) {
  std::vector<JunitCase> cases(comparison.verdicts.size());
  std::ranges::transform(comparison.verdicts, cases.begin(), junit_case);
  return junit_document(cases, remarks_on(comparison));
}

std::string json_verdicts(const Comparison& comparison) {
  const auto count = [&](Verdict verdict) {
    return fmt::format(R"("{}": {})", name_of(verdict), comparison.rows(verdict));
  };
  const auto difference = [](const Difference& one) {
    return fmt::format(R"({{"column": "{}", "base": {}, "new": {}}})", one.column, json_string(one.base),
                       json_string(one.candidate));
  };
  return fmt::format(
      R"({{"passed": {}, "inconclusive": {}, "base": {}, "new": {}, "threshold_percent": {:g},
"untested_rows": {}, "launches_needed": {},
"counts": {{{}}},
"differences": [{}],
"rows": [
{}
]}}
)",
      !comparison.failed(), !comparison.failed() && comparison.inconclusive(),
      json_string(comparison.base_name), json_string(comparison.candidate_name), comparison.threshold * 100,
      comparison.untested, comparison.launches_needed, joined(all_of_enum<Verdict>(), ", ", count),
      joined(comparison.differences, ", ", difference), joined(comparison.verdicts, ",\n", json_verdict));
}

}  // namespace fabmark::results
