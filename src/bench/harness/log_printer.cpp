#include "bench/harness/log_printer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace fabmark::bench {

void LogPrinter::begin(const results::Table& table, const ScreenLayout& layout) {
  using enum results::Cell;
  table_ = table;
  if (wide_ && std::ranges::count(table, p99) > 0) table_.push_back(p999);
  if (wide_ && !table.empty()) table_.push_back(cpu_percent);
  if (wide_ && layout.has_limits) table_.push_back(share_of_limit);
  header_ = table_header(table_, unit_);
}

std::string LogPrinter::remark(std::string_view text, Audience audience) {
  if (audience == Audience::screen) return "";
  remarks_.emplace(text);
  return fmt::format("# {}\n", printable(text));
}

std::string LogPrinter::row(results::Result row) {
  if (table_.empty()) return "";
  std::string lines;
  for (const std::string_view note_of_run : results::remarks_in(row.run_note)) {
    if (!remarks_.contains(note_of_run)) lines += remark(note_of_run, Audience::all);
  }
  lines += std::exchange(header_, "");

  // The column MB/sec follows the mean, so a few slow iterations can make it disagree with the speed-up.
  if (row.speedup && row.speedup_of_means && std::ranges::count(table_, results::Cell::mb_per_s) > 0) {
    const double by_means = *row.speedup_of_means;
    if ((by_means - 1) * (*row.speedup - 1) < 0 || std::abs(by_means / *row.speedup - 1) > 0.25)
      results::add_note(row.note, fmt::format("{:.2f}x by the means", by_means));
  }
  return lines + printable_lines(table_row(table_, row, unit_));
}

}  // namespace fabmark::bench
