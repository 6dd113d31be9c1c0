#include <algorithm>
#include <variant>

#include "results/import/row_stream.hpp"
#include "results/import/tools.hpp"

namespace fabmark::results {
namespace {

using ToolReader = std::variant<FabtestsTableReader, FabtestsYamlReader, OsuReader, ImbReader, NcclReader>;

/// Removes a terminal's colour codes, and the no-break spaces of text that was pasted from a web page.
std::string plain_line(std::string_view line) {
  std::string plain = replaced(line, {{no_break_space, " "}});
  for (std::size_t code = 0; (code = plain.find("\x1B[", code)) != std::string::npos;) {
    plain.erase(code, std::min(plain.find_first_not_of("0123456789;", code + 2), plain.size()) + 1 - code);
  }
  return plain;
}

/// Takes off what a CI log or a launcher puts before each line: "2026-01-02T03:04:05.678Z ", Open MPI's
/// "[1,0]<stdout>:", Hydra's "[0] " and Slurm's "0: ".
std::string_view without_tags(std::string_view line) {
  line = trim(line);
  const auto first_word = [&] { return line.substr(0, line.find(' ')); };
  const auto drop = [&](std::size_t length) { line = trim(line.substr(length)); };
  if (first_word().ends_with('Z') && is_digits(line.substr(0, 4))) drop(first_word().size());
  if (const auto rest = text_after(line, "<stdout>:")) line = *rest;
  const std::string_view word = first_word();
  const bool slurm = word.ends_with(':') && is_digits(word.substr(0, word.size() - 1));
  const bool hydra =
      word.starts_with('[') && word.ends_with(']') && is_digits(word.substr(1, word.size() - 2));
  if (slurm || hydra) drop(word.size());
  return line;
}

void finish(const ToolReader& reader) {
  if (const auto* nccl = std::get_if<NcclReader>(&reader)) nccl->finish();
}

/// If the line starts another tool's output, makes that tool's reader the current one.
template <class... Readers>
void switch_tool(std::variant<Readers...>& current, std::string_view line, const Words& words,
                 PrintedTable& table) {
  std::optional<ToolReader> next;
  const bool starts = ((Readers::starts(line, words) && (next = Readers{})) || ...);
  if (!starts || next->index() == current.index()) return;
  finish(current);
  current = *next;
  table.close();
}

}  // namespace

void read_tool_output(std::string_view text, RowStream& rows) {
  // No tool prints a row this long, and splitting one would take many times its size in memory.
  constexpr std::size_t longest_line = 64 * KiB;
  PrintedTable table(rows);
  ToolReader reader;
  for (Lines lines(text); const auto line = lines.next();) {
    rows.set_line(line->number);
    table.line_ended = line->ended();
    if (line->text.size() > longest_line) continue;
    const std::string plain = plain_line(line->text);
    const std::string_view bare = without_tags(plain);
    if (bare.empty()) continue;
    const Words words = words_of(bare);
    switch_tool(reader, bare, words, table);
    std::visit([&](auto& tool) { tool.read(bare, words, table); }, reader);
  }
  finish(reader);
}

}  // namespace fabmark::results
