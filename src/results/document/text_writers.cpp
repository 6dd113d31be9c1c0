#include <algorithm>

#include "results/document/escape.hpp"
#include "results/document/selection.hpp"
#include "results/document/writers.hpp"
#include "util/text.hpp"

namespace fabmark::results {
namespace {

using Escape = std::string (*)(std::string_view);

std::string lines(const std::vector<std::string>& texts, const std::string& before, Escape escape) {
  return joined(texts, "", [&](const std::string& text) { return before + escape(text) + "\n"; });
}

bool holds_figures(const VerdictTable::Heading& column) {
  return column.content == VerdictTable::Content::figure;
}

cli::Colour colour_of(Tone tone) {
  using enum cli::Colour;
  return tone == Tone::bad ? red : tone == Tone::doubtful ? yellow : none;
}

std::string terminal_paragraphs(const std::vector<std::string>& texts, const cli::Terminal& terminal,
                                const std::string& before = "") {
  return joined(texts, "",
                [&](const std::string& text) { return terminal.lines(text, before, before + "  "); });
}

std::string terminal_section(const VerdictSection& whole, const cli::Terminal& terminal) {
  constexpr std::size_t most_routine_rows = 200;
  const VerdictSection brief{.table = whole.brief, .notes = whole.notes};
  const VerdictSection& section = terminal && !whole.brief.rows.empty() ? brief : whole;
  const auto& [columns, all_rows, left_out] = section.table;
  const auto routine =
      static_cast<std::size_t>(std::ranges::count(all_rows, Tone::routine, &VerdictTable::Row::tone));
  const ShownSection shown(section, all_rows.size() - routine + most_routine_rows);

  cli::TextTable table;
  for (const VerdictTable::Heading& column : columns)
    table.columns.push_back({column.title, holds_figures(column),
                             column.content == VerdictTable::Content::prose, column.is_optional});
  for (const VerdictTable::Row* row : shown.rows) table.rows.push_back({row->cells, colour_of(row->tone)});
  const auto is_blank = [](const cli::TextTable::Row& row) { return row.cells.back().empty(); };
  if (terminal && !columns.empty() && std::ranges::all_of(table.rows, is_blank))
    table.columns.back().title = "";
  return (whole.heading.empty() ? "" : terminal.lines(whole.heading)) +
         (table.rows.empty() ? "" : table.text(terminal)) + terminal_paragraphs(shown.notes, terminal) + "\n";
}

std::string markdown_section(const VerdictSection* section) {
  constexpr std::size_t most_rows = 200;
  const ShownSection shown(*section, most_rows);
  std::string text =
      section->heading.empty() ? "" : fmt::format("#### {}\n\n", markdown_text(section->heading));
  if (!shown.rows.empty()) {
    const auto& columns = section->table.columns;
    text += fmt::format(
        "| {} |\n{}|\n", joined(columns, " | ", [](auto& column) { return markdown_text(column.title); }),
        joined(columns, "", [](auto& column) { return holds_figures(column) ? "|---:" : "|---"; }));
  }
  for (const VerdictTable::Row* row : shown.rows) {
    text += fmt::format("| {0}{1}{0} |", row->tone == Tone::bad ? "**" : "", markdown_text(row->cells[0]));
    for (std::size_t i = 1; i < row->cells.size(); ++i)
      text += fmt::format(" {} |", markdown_text(row->cells[i]));
    text += '\n';
  }
  return text + "\n" + lines(shown.notes, "- ", markdown_text) + (shown.notes.empty() ? "" : "\n");
}

std::string junit_case(const TestCase& test) {
  const std::string message = xml_text(test.message);
  std::string body = fmt::format("<system-out>{}</system-out>", message);
  if (test.state == TestCase::State::failed)
    body = fmt::format(R"(<failure type="{}" message="{}"/>)", xml_text(test.failure_type), message);
  if (test.state == TestCase::State::skipped) body = fmt::format(R"(<skipped message="{}"/>)", message);
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", xml_text(test.group),
                     xml_text(test.name), body);
}

}  // namespace

std::string as_terminal_text(const VerdictDocument& document, const cli::Terminal& terminal) {
  const auto on_screen = [&](const std::string& text) {
    return terminal && !text.empty() ? terminal.lines(text, "", "  ") : "";
  };
  const bool has_failed = document.conclusion == Conclusion::failed;
  const cli::Colour colour = has_failed                                  ? cli::Colour::red
                             : document.conclusion == Conclusion::passed ? cli::Colour::green
                                                                         : cli::Colour::yellow;
  return on_screen(document.caption) + terminal_paragraphs(document.subject, terminal, terminal ? "" : "# ") +
         joined(document.sections, "",
                [&](const VerdictSection& section) { return terminal_section(section, terminal); }) +
         terminal_paragraphs(document.remarks, terminal) + terminal_paragraphs(document.findings, terminal) +
         on_screen(has_failed ? document.next_step : "") +
         terminal.painted(trim(terminal.lines(document.headline())), colour) + '\n';
}

std::string as_markdown(const VerdictDocument& document) {
  constexpr std::size_t most_sections = 30;
  const ShownDocument shown(document, most_sections);
  const auto paragraph = [](const std::string& text) { return markdown_text(text) + "\n\n"; };
  return "### fabmark " + paragraph(document.headline()) + joined(document.findings, "", paragraph) +
         joined(document.subject, "", paragraph) + joined(shown.sections, "", markdown_section) +
         joined(shown.remarks, "", paragraph);
}

std::string as_junit(const VerdictDocument& document) {
  const std::vector<TestCase> cases = document.test_cases();
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="fabmark" tests="{}" failures="{}" errors="0" skipped="{}">
{}    <system-out>{}{}</system-out>
  </testsuite>
</testsuites>
)",
                     cases.size(), std::ranges::count(cases, TestCase::State::failed, &TestCase::state),
                     std::ranges::count(cases, TestCase::State::skipped, &TestCase::state),
                     joined(cases, "", junit_case), lines(document.findings, "", xml_text),
                     lines(document.remarks, "", xml_text));
}

}  // namespace fabmark::results
