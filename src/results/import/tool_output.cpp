#include <algorithm>
#include <array>
#include <variant>

#include "results/import/row_stream.hpp"
#include "results/import/tools.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

using ToolReader = std::variant<FabtestsTableReader, FabtestsYamlReader, OsuReader, ImbReader, NcclReader,
                                PerftestReader, UcxReader>;

/// Removes a terminal's colour codes, and the no-break spaces of text that was pasted from a web page.
std::string plain_line(std::string_view line) {
  std::string plain = replaced(line, {{no_break_space, " "}});
  for (std::size_t code = 0; (code = plain.find("\x1B[", code)) != std::string::npos;) {
    plain.erase(code, std::min(plain.find_first_not_of("0123456789;", code + 2), plain.size()) + 1 - code);
  }
  return plain;
}

/// Takes a time such as "Mon Jan  5 10:00:01 2026", with or without brackets, off the end of `text`.
std::string_view without_ctime(std::string_view text) {
  const std::size_t length = text.ends_with(']') ? 26 : 24;
  if (text.size() < length) return text;
  const std::string_view time = without_prefix(text.substr(text.size() - length), "[");
  return time[13] == ':' && time[16] == ':' && is_digits(time.substr(20, 4))
             ? text.substr(0, text.size() - length)
             : text;
}

/// Open MPI puts "[1,0]<stdout>:", and on request the time, before every piece of output that it forwards,
/// even in the middle of a line. This joins the pieces again, and returns the lines that they make.
std::vector<std::string> without_open_mpi_tags(std::string_view line) {
  constexpr std::string_view tag_end = "<stdout>:";
  std::vector<std::string> lines(1);
  std::size_t tag = line.find(tag_end);
  if (tag == std::string_view::npos) return {std::string(line)};
  while (tag != std::string_view::npos) {
    line.remove_prefix(tag + tag_end.size());
    tag = line.find(tag_end);
    std::string_view piece = line.substr(0, tag);
    if (tag != std::string_view::npos)
      piece = without_ctime(piece.substr(0, piece.ends_with(']') ? piece.rfind('[') : tag));
    // A header and a row are never one line, even where the line ending between them was lost.
    const bool row_after_header =
        trim(lines.back()).starts_with("# Size") && is_digits(trim(piece).substr(0, 1));
    if (row_after_header || trim(piece).starts_with("# ")) lines.emplace_back();
    lines.back() += piece;
  }
  return lines;
}

/// Takes off what else is put before each line: a CI log's "2026-01-02T03:04:05.678Z " (Jenkins has it in
/// brackets), a quotation's "> ", Hydra's "[0] " and Slurm's "0: ".
std::string_view without_tags(std::string_view line) {
  line = trim(without_prefix(trim(line), "> "));
  const auto first_word = [&] { return line.substr(0, line.find(' ')); };
  const auto drop = [&](std::size_t length) { line = trim(line.substr(length)); };
  const bool utc = first_word().ends_with('Z') || first_word().ends_with("Z]");
  if (utc && is_digits(without_prefix(line, "[").substr(0, 4))) drop(first_word().size());
  const std::string_view word = first_word();
  const bool slurm = word.ends_with(':') && is_digits(word.substr(0, word.size() - 1));
  const bool hydra =
      word.starts_with('[') && word.ends_with(']') && is_digits(word.substr(1, word.size() - 2));
  if (slurm || hydra) drop(word.size());
  return line;
}

/// The rows of a run that died say nothing of the sizes that it never reached, so they must not pass for a
/// result. A launcher's message counts only while a tool's table is open: it may be about another program.
void refuse_death(std::string_view line, bool in_tool_table) {
  constexpr std::array of_tools{"Test NCCL failure",        "Test CUDA failure",
                                "Test HIP failure",         ": Test timeout (",
                                "Completion with error at", "Failed to complete run_iter"};
  constexpr std::array of_launchers{"exited on signal",     "BAD TERMINATION", "MPI_ABORT was invoked",
                                    "MPI_ERRORS_ARE_FATAL", "Fatal error in ", " CANCELLED AT "};
  const auto is_in_line = [&](std::string_view phrase) { return text_after(line, phrase).has_value(); };
  if (std::ranges::any_of(of_tools, is_in_line) ||
      (in_tool_table && std::ranges::any_of(of_launchers, is_in_line)))
    fail<UsageError>("the run failed: {}", printable(line.substr(0, 200)));
}

void finish(ToolReader& reader, PrintedTable& table) {
  std::visit(
      [&](auto& tool) {
        if constexpr (requires { tool.finish(table); }) tool.finish(table);
      },
      reader);
}

/// If the line starts another tool's output, makes that tool's reader the current one.
template <class... Readers>
void switch_tool(std::variant<Readers...>& current, std::string_view line, const Words& words,
                 PrintedTable& table) {
  std::optional<ToolReader> next;
  const bool starts = ((Readers::starts(line, words) && (next = Readers{})) || ...);
  if (!starts || next->index() == current.index()) return;
  finish(current, table);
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
    rows.place.line = line->number;
    table.line_ended = line->ended();
    if (line->text.size() > longest_line) continue;
    for (const std::string& part : without_open_mpi_tags(plain_line(line->text))) {
      const std::string_view bare = without_tags(part);
      if (bare.empty()) continue;
      // After wrong data a launcher reports a failure too, and the rows say more about it.
      if (!rows.has_wrong_data())
        refuse_death(bare, table.width() > 0 && !std::holds_alternative<FabtestsTableReader>(reader));
      const Words words = words_of(bare);
      switch_tool(reader, bare, words, table);
      std::visit([&](auto& tool) { tool.read(bare, words, table); }, reader);
    }
  }
  finish(reader, table);
}

}  // namespace fabmark::results
