#include "results/compare/documents.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "results/document/escape.hpp"
#include "results/schema/formats.hpp"
#include "util/text.hpp"

namespace fabmark::results {

std::string terminal_table(const TextTable& table) {
  // One very long name must not widen every line.
  constexpr std::size_t widest = 100;
  std::vector<std::size_t> widths(table.titles.size());
  for (std::size_t i = 0; i < widths.size(); ++i) {
    widths[i] = table.titles[i].size();
    for (const TextTable::Row& row : table.rows)
      widths[i] = std::clamp(row.cells[i].size(), widths[i], widest);
  }
  const auto line = [&](const std::vector<std::string>& cells) {
    std::string text;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      text += table.is_figure(i) ? fmt::format("{:>{}}  ", printable(cells[i]), widths[i])
                                 : fmt::format("{:<{}}  ", printable(cells[i]), widths[i]);
    }
    return text.erase(text.find_last_not_of(' ') + 1) + '\n';
  };
  return line(table.titles) + joined(table.rows, "", [&](const auto& row) { return line(row.cells); });
}

std::string markdown_table(const TextTable& table) {
  std::string text = fmt::format("| {} |\n", joined(table.titles, " | ", markdown_text));
  for (std::size_t i = 0; i < table.titles.size(); ++i) text += table.is_figure(i) ? "|---:" : "|---";
  text += "|\n";
  for (const TextTable::Row& row : table.rows) {
    text += fmt::format("| {0}{1}{0} | {2} |\n", row.failed ? "**" : "", markdown_text(row.cells[0]),
                        joined(std::span(row.cells).subspan(1), " | ", markdown_text));
  }
  return text;
}

std::string junit_document(std::span<const JunitCase> cases, std::span<const std::string> remarks) {
  using enum JunitCase::Outcome;
  const auto case_xml = [](const JunitCase& one) {
    const std::string message = xml_text(one.message);
    std::string body = fmt::format("<system-out>{}</system-out>", message);
    if (one.outcome == failed)
      body = fmt::format(R"(<failure type="{}" message="{}"/>)", xml_text(one.failure_type), message);
    if (one.outcome == skipped) body = fmt::format(R"(<skipped message="{}"/>)", message);
    return fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", xml_text(one.group),
                       xml_text(one.name), body);
  };
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="fabmark" tests="{}" failures="{}" errors="0" skipped="{}">
{}    <system-out>{}</system-out>
  </testsuite>
</testsuites>
)",
                     cases.size(), std::ranges::count(cases, failed, &JunitCase::outcome),
                     std::ranges::count(cases, skipped, &JunitCase::outcome), joined(cases, "", case_xml),
                     joined(remarks, "\n", xml_text));
}

std::string json_key(const RowKey& key) {
  std::string text;
  for (const KeyColumn column : all_of_enum<KeyColumn>()) {
    const std::string& value = key[column];
    const bool is_number = column == KeyColumn::ranks || column == KeyColumn::streams;
    text += fmt::format(R"("{}": {}, )", name_of(column),
                        value.empty() ? "null" : (is_number ? value : json_string(value)));
  }
  const auto number = [](Result::Whole value) { return value ? std::to_string(*value) : "null"; };
  return text + fmt::format(R"("bytes": {}, "step": {})", number(key.bytes), number(key.step));
}

}  // namespace fabmark::results
