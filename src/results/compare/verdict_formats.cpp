#include "results/compare/verdict_formats.hpp"

#include <algorithm>
#include <span>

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

std::string aligned(const std::vector<VerdictCells>& rows) {
  // One very long name must not widen every line.
  constexpr std::size_t widest = 100;
  std::array<std::size_t, verdict_titles.size()> widths{};
  for (const VerdictCells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::clamp(row[i].size(), widths[i], widest);
  }
  std::string text;
  for (const VerdictCells& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      text += is_figure_cell(i) ? fmt::format("{:>{}}  ", row[i], widths[i])
                                : fmt::format("{:<{}}  ", printable(row[i]), widths[i]);
    }
    text += printable(row.back());
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string junit_case(const RowVerdict& row) {
  const VerdictCells cells = cells_of(row);
  std::string details;
  for (std::size_t i = 2; i < cells.size(); ++i) {
    if (!cells[i].empty() && cells[i] != "-") details += fmt::format(", {} {}", verdict_titles[i], cells[i]);
  }
  const std::string message = xml_text(cells[0] + details);
  std::string body = fmt::format("<system-out>{}</system-out>", message);
  if (fails_gate(row.verdict)) body = fmt::format(R"(<failure type="{}" message="{}"/>)", cells[0], message);
  if (row.verdict == Verdict::skipped) body = fmt::format(R"(<skipped message="{}"/>)", message);
  const std::string& benchmark = row.key[KeyColumn::benchmark];
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                     benchmark.empty() ? "fabmark" : xml_text(benchmark), xml_text(cells[1]), body);
}

template <class Number>
std::string json_number(const std::optional<Number>& value) {
  return value ? fmt::format("{}", *value) : "null";
}

std::string json_verdict(const RowVerdict& row) {
  std::string text = fmt::format(R"({{"verdict": "{}")", name_of(row.verdict));
  for (const KeyColumn column : all_of_enum<KeyColumn>()) {
    const std::string& value = row.key[column];
    text += fmt::format(
        R"(, "{}": {})", name_of(column),
        value.empty()
            ? "null"
            : (column == KeyColumn::ranks || column == KeyColumn::streams ? value : json_string(value)));
  }
  text += fmt::format(
      R"(, "bytes": {}, "step": {}, "all_sizes": {}, "metric": "{}", "base": {}, "new": {}, "base_launches": {}, )"
      R"("new_launches": {})",
      json_number(row.key.bytes), json_number(row.key.step), row.all_sizes, row.metric->name,
      json_number(row.base.median), json_number(row.candidate.median), row.base.launches,
      row.candidate.launches);
  if (const auto& outcome = row.outcome) {
    text += fmt::format(R"(, "ratio": {:.6g}, "low": {:.6g}, "high": {:.6g}, "p": {}, "test": "{}")",
                        outcome->ratio, outcome->low, outcome->high, json_number(outcome->p),
                        name_of(outcome->kind));
  } else {
    text += R"(, "ratio": null, "low": null, "high": null, "p": null, "test": null)";
  }
  return text + fmt::format(R"(, "note": {}}})", row.note.empty() ? "null" : json_string(row.note));
}

}  // namespace

std::string terminal_verdicts(const Comparison& comparison) {
  constexpr std::size_t most_same = 200;
  const auto differs = [](const RowVerdict& one) { return one.verdict != Verdict::same; };
  const auto differing = static_cast<std::size_t>(
      std::count_if(comparison.verdicts.begin(), comparison.verdicts.end(), differs));
  VerdictTable table = verdict_table(comparison, differing + most_same);
  VerdictCells titles;
  std::copy(verdict_titles.begin(), verdict_titles.end(), titles.begin());
  table.rows.insert(table.rows.begin(), titles);

  std::string text = fmt::format("# BASE {}, NEW {}\n", printable(comparison.base_name),
                                 printable(comparison.candidate_name));
  if (!table.common.empty()) text += fmt::format("# all rows: {}\n", printable(table.common));
  text += aligned(table.rows) + left_out_line(table) + "\n";
  for (const std::string& remark : remarks_on(comparison)) text += printable(remark) + "\n";
  return text + headline(comparison) + "\n";
}

std::string markdown_verdicts(const Comparison& comparison) {
  // GitHub takes 65,536 characters in a comment.
  constexpr std::size_t most_rows = 200;
  const VerdictTable table = verdict_table(comparison, most_rows);
  std::string text = fmt::format("### fabmark {}\n\n", headline(comparison));
  if (!table.common.empty()) text += fmt::format("All rows: {}\n\n", markdown_text(table.common));
  text += fmt::format("| {} |\n", joined(verdict_titles, " | "));
  for (std::size_t i = 0; i < verdict_titles.size(); ++i) text += is_figure_cell(i) ? "|---:" : "|---";
  text += "|\n";
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const std::string_view bold = fails_gate(comparison.verdicts[i].verdict) ? "**" : "";
    text += fmt::format("| {0}{1}{0} | {2} |\n", bold, table.rows[i][0],
                        joined(std::span(table.rows[i]).subspan(1), " | ", markdown_text));
  }
  text.append("\n").append(left_out_line(table));
  for (const std::string& remark : remarks_on(comparison))
    text += fmt::format("- {}\n", markdown_text(remark));
  return text;
}

std::string junit_verdicts(const Comparison& comparison) {
  const std::vector<RowVerdict>& verdicts = comparison.verdicts;
  const auto fails = [](const RowVerdict& row) { return fails_gate(row.verdict); };
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="fabmark" tests="{}" failures="{}" errors="0" skipped="{}">
{}    <system-out>{}</system-out>
  </testsuite>
</testsuites>
)",
                     verdicts.size(), std::count_if(verdicts.begin(), verdicts.end(), fails),
                     comparison.rows(Verdict::skipped), joined(verdicts, "", junit_case),
                     joined(remarks_on(comparison), "\n", xml_text));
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
