#include "results/accept/acceptance_document.hpp"

#include <algorithm>

#include "results/accept/diagnosis.hpp"
#include "results/accept/sheet.hpp"
#include "results/document/json.hpp"
#include "results/html/page.hpp"
#include "results/schema/formats.hpp"

namespace fabmark::results {
namespace {

/// A link's two ends, or else the hosts of the row's launch.
Words hosts_of(const std::optional<Result>& row) {
  if (!row) return {};
  return row->is_link() ? Words{row->from_host, row->to_host} : words_of(row->hosts);
}

VerdictTable::Row check_row(const CheckVerdict& check) {
  const std::string notes = joined(check.notes(), "; ");
  if (check.limits().empty())
    return {{"FAIL", check.check().name, "-", "-", "-", "-", "-", notes}, Tone::bad};
  const auto& [limit, missed, worst, figure, rows] = check.worst_limit();
  std::string figure_cell = figure ? figure_text(*figure) : "-";
  std::string limit_cell = figure_text(limit.value);
  if (figure_cell == limit_cell && missed > 0) {  // a miss must not be rounded away
    figure_cell = fmt::format("{:.12g}", *figure);
    limit_cell = fmt::format("{:.12g}", limit.value);
  }
  constexpr std::size_t most_hosts = 4;
  Words hosts = hosts_of(worst);
  if (hosts.size() > most_hosts) hosts = {hosts[0], hosts[1], hosts[2], hosts[3], "..."};
  return {{check.passed() ? "PASS" : "FAIL", check.check().name, worst ? check.row_name(*worst) : "-",
           std::string(limit.column->name), figure_cell, (limit.is_minimum ? ">= " : "<= ") + limit_cell,
           hosts.empty() ? "-" : joined(hosts, " "), notes},
          check.passed() ? Tone::good : Tone::bad};
}

JsonData check_json(const CheckVerdict& check) {
  JsonData limits = JsonData::array();
  for (const auto& [limit, missed, worst, figure, rows] : check.limits()) {
    limits.push_back({{"column", limit.column->name},
                      {limit.is_minimum ? "min" : "max", json_figure(limit.value, 12)},
                      {"missed", missed},
                      {"figure", json_figure(figure, 12)},
                      {"hosts", hosts_of(worst)},
                      {"worst_row", worst ? JsonData::parse(json_row(*worst)) : JsonData()}});
  }
  JsonData caveats = JsonData::array();
  for (const Caveat caveat : check.caveats()) caveats.push_back(name_of(caveat));
  return {{"name", check.check().name},
          {"passed", check.passed()},
          {"command", or_null(check.check().command)},
          {"rows", check.rows()},
          {"notes", check.notes()},
          {"caveats", caveats},
          {"limits", limits}};
}

std::vector<std::string> caveat_findings(std::span<const CheckVerdict* const> checks) {
  std::vector<std::string> findings;
  for (const Caveat caveat : all_of_enum<Caveat>()) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(
        checks, [&](const CheckVerdict* check) { return check->caveats().contains(caveat); }));
    if (count == 0) continue;
    findings.push_back(fmt::format("Caveat '{}' in {}: {}.", name_of(caveat),
                                   count_text(count, "check", "checks"), meaning_of(caveat)));
  }
  return findings;
}

std::vector<DrawnLimit> drawn_limits(const Acceptance& acceptance) {
  std::vector<DrawnLimit> drawn;
  for (const CheckVerdict* check : acceptance.verdicts()) {
    for (const auto& [limit, missed, worst, figure, rows] : check->limits())
      drawn.push_back(
          {check->check().name, std::string(limit.column->name), limit.is_minimum, limit.value, rows});
  }
  return drawn;
}

}  // namespace

VerdictDocument document_of(const Acceptance& acceptance) {
  using enum VerdictTable::Content;
  const std::vector<const CheckVerdict*> checks = acceptance.verdicts();
  VerdictTable table{{{"verdict"},
                      {"check"},
                      {"worst row", prose},
                      {"column"},
                      {"figure", figure},
                      {"limit", figure},
                      {"hosts", prose},
                      {"note", prose}}};
  std::vector<TestCase> cases;
  for (const CheckVerdict* check : checks) {
    const VerdictTable::Row& row = table.rows.emplace_back(check_row(*check));
    cases.push_back({"accept", check->check().name,
                     check->passed() ? TestCase::State::passed : TestCase::State::failed, "FAIL",
                     table.details_of(row)});
  }
  VerdictDocument document{.summary = fmt::format("{0} of {0} checks passed", checks.size())};
  if (const auto failures = std::ranges::count(checks, false, &CheckVerdict::passed); failures > 0)
    document = {Conclusion::failed, fmt::format("{} of {} checks failed", failures, checks.size())};
  document.findings = caveat_findings(checks);
  const Diagnosis diagnosis = diagnose(acceptance);
  if (!diagnosis.cause.empty()) document.findings.insert(document.findings.begin(), diagnosis.cause);
  document.next_step = diagnosis.next_step;
  document.caption = delivery_text(acceptance);
  document.sheet = [&acceptance] { return sheet_charts(acceptance, drawn_limits(acceptance)); };
  document.sections.push_back({.table = std::move(table), .brief = brief_table(acceptance)});
  document.test_cases = [cases = std::move(cases)] { return cases; };
  document.data = [checks] {
    JsonData data;
    for (const CheckVerdict* check : checks) data["checks"].push_back(check_json(*check));
    return data;
  };
  document.charts = [&acceptance] { return run_charts(acceptance.page_rows(), drawn_limits(acceptance)); };
  return document;
}

}  // namespace fabmark::results
