#include "bench/harness/table_printer.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "cli/manual.hpp"

namespace fabmark::bench {

void TablePrinter::set_columns(results::Table table) {
  using enum results::Cell;
  if (!table.empty() && (width_ > 0 || wide_)) {
    if (const auto before = std::ranges::find(table, p99); before != table.end())
      table.insert(wide_ ? table.end() : before + 1, p999);
    if (std::ranges::count(table, cpu_percent) == 0) table.push_back(cpu_percent);
  }
  table_ = width_ > 0 && !table.empty() ? fit_table(table, width_, unit_) : table;
  header_ = table_.size() < table.size() ? remark("--wide shows all columns") : "";
  header_ += table_header(table_, width_ > 0, unit_);
}

std::string TablePrinter::remark(std::string_view text) {
  remarks_.emplace(text);
  return width_ > 0 ? cli::wrapped(text, width_, "# ", "#   ") : fmt::format("# {}\n", text);
}

std::string TablePrinter::row(results::Result row) {
  if (table_.empty()) return "";
  std::string lines;
  for (const std::string_view note_of_run : results::remarks_in(row.run_note)) {
    if (!remarks_.contains(note_of_run)) lines += remark(note_of_run);
  }
  lines += std::exchange(header_, "");

  // The column MB/sec follows the mean, so a few slow iterations can make it disagree with the speed-up.
  if (row.speedup && row.speedup_of_means && std::ranges::count(table_, results::Cell::mb_per_s) > 0) {
    const double by_means = *row.speedup_of_means;
    if ((by_means - 1) * (*row.speedup - 1) < 0 || std::abs(by_means / *row.speedup - 1) > 0.25)
      results::add_note(row.note, fmt::format("{:.2f}x by the means", by_means));
  }
  const std::string line = table_row(table_, row, width_ > 0, unit_);
  if (width_ == 0 || line.size() - 1 <= width_ || row.note.empty()) return lines + line;
  const std::string note = std::exchange(row.note, "");
  return lines + table_row(table_, row, true, unit_) + cli::wrapped(note, width_, "  # ", "  # ");
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

}  // namespace fabmark::bench
