#include "results/accept/acceptance_formats.hpp"

#include "results/compare/documents.hpp"
#include "results/document/document.hpp"
#include "results/html/page.hpp"
#include "results/html/text_table.hpp"
#include "results/schema/formats.hpp"

namespace fabmark::results {
namespace {

/// A link's two ends, or else the hosts of the row's launch.
std::string hosts_of(const Result& row) {
  return row.is_link() ? fmt::format("{} {}", row.from_host, row.to_host) : row.hosts;
}

std::string first_hosts(const std::string& hosts) {
  constexpr std::size_t most = 4;
  const Words names = words_of(hosts);
  return names.size() <= most ? hosts : joined(std::span(names).first(most), " ") + " ...";
}

std::string outcome_line(const Acceptance& acceptance) {
  const std::size_t checks = acceptance.verdicts().size();
  const std::size_t failures = acceptance.failures();
  return failures == 0 ? fmt::format("PASS: {0} of {0} checks passed", checks)
                       : fmt::format("FAIL: {} of {} checks failed", failures, checks);
}

TextTable::Row check_row(const CheckVerdict& check) {
  if (check.limits().empty())
    return {{"FAIL", check.check().name, "-", "-", "-", "-", "-", joined(check.notes(), "; ")}, true};
  const auto& [limit, missed, worst, figure, rows] = check.worst_limit();
  std::string figure_cell = figure ? figure_text(*figure) : "-";
  std::string limit_cell = figure_text(limit.value);
  if (figure_cell == limit_cell && missed > 0) {  // a miss must not be rounded away
    figure_cell = fmt::format("{:.12g}", *figure);
    limit_cell = fmt::format("{:.12g}", limit.value);
  }
  return {
      {check.passed() ? "PASS" : "FAIL", check.check().name, worst ? check.row_name(*worst) : "-",
       std::string(limit.column->name), figure_cell, (limit.is_minimum ? ">= " : "<= ") + limit_cell,
       worst && !hosts_of(*worst).empty() ? first_hosts(hosts_of(*worst)) : "-", joined(check.notes(), "; ")},
      !check.passed()};
}

TextTable check_table(const Acceptance& acceptance) {
  TextTable table{{"verdict", "check", "worst row", "column", "figure", "limit", "hosts", "note"},
                  [](std::size_t column) { return column == 4 || column == 5; }};
  for (const CheckVerdict* check : acceptance.verdicts()) table.rows.push_back(check_row(*check));
  return table;
}

std::string junit_checks(const Acceptance& acceptance) {
  const TextTable table = check_table(acceptance);
  std::vector<JunitCase> cases;
  for (const auto& [cells, failed] : table.rows) {
    std::string message;
    for (std::size_t i = 2; i < cells.size(); ++i) {
      if (!cells[i].empty() && cells[i] != "-") append_item(message, ", ", table.titles[i] + " " + cells[i]);
    }
    cases.push_back({"accept", cells[1], failed ? JunitCase::Outcome::failed : JunitCase::Outcome::passed,
                     cells[0], message});
  }
  return junit_document(cases, {});
}

std::string json_limit(const LimitVerdict& verdict) {
  const auto& [limit, missed, worst, figure, rows] = verdict;
  return fmt::format(
      R"({{"column": "{}", "{}": {:.12g}, "missed": {}, "figure": {}, "hosts": [{}], "worst_row": {}}})",
      limit.column->name, limit.is_minimum ? "min" : "max", limit.value, missed,
      figure ? fmt::format("{:.12g}", *figure) : "null",
      worst ? joined(words_of(hosts_of(*worst)), ", ", json_string) : "", worst ? json_row(*worst) : "null");
}

std::string json_check(const CheckVerdict* check) {
  const std::string& command = check->check().command;
  return fmt::format(
      R"({{"name": {}, "passed": {}, "command": {}, "rows": {}, "notes": [{}], "limits": [{}]}})",
      json_string(check->check().name), check->passed(), command.empty() ? "null" : json_string(command),
      check->rows(), joined(check->notes(), ", ", json_string), joined(check->limits(), ", ", json_limit));
}

}  // namespace

std::string acceptance_text(const Acceptance& acceptance, VerdictFormat format) {
  switch (format) {
    case VerdictFormat::markdown:
      return fmt::format("### fabmark {}\n\n{}", outcome_line(acceptance),
                         markdown_table(check_table(acceptance)));
    case VerdictFormat::junit:
      return junit_checks(acceptance);
    case VerdictFormat::json:
      return fmt::format("{{\"passed\": {}, \"checks\": [\n{}\n]}}\n", acceptance.failures() == 0,
                         joined(acceptance.verdicts(), ",\n", json_check));
    case VerdictFormat::terminal:
      break;
  }
  return fmt::format("{}\n{}\n", terminal_table(check_table(acceptance)), outcome_line(acceptance));
}

std::string acceptance_page(const Acceptance& acceptance, const std::string& title) {
  std::vector<DrawnLimit> drawn;
  for (const CheckVerdict* check : acceptance.verdicts()) {
    for (const LimitVerdict& verdict : check->limits()) {
      const Limit& limit = verdict.limit;
      drawn.push_back({check->check().name, std::string(limit.column->name), limit.is_minimum, limit.value,
                       verdict.rows});
    }
  }
  const std::string verdicts = section_html(outcome_line(acceptance), html_table(check_table(acceptance)),
                                            acceptance.failures() > 0 ? "slower" : "faster");
  return limits_page(acceptance.page_rows(), title, verdicts, drawn);
}

}  // namespace fabmark::results
