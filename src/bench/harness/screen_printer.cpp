#include "bench/harness/screen_printer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "util/units.hpp"

namespace fabmark::bench {

using results::Result;

void ScreenPrinter::begin(const results::Table& table, const ScreenLayout& layout) {
  table_ = table;
  layout_ = layout;
  if (layout.has_limits && layout.backends.empty() && !table.empty())
    table_.push_back(results::Cell::share_of_limit);
}

std::string ScreenPrinter::remark(std::string_view text, Audience audience) {
  if (audience == Audience::log) return "";
  said_.emplace(text);
  std::string lines = finish_line();
  has_remark_after_rows_ = !columns_.empty();
  return lines + terminal_.lines(text, "", "  ");
}

std::string ScreenPrinter::row(Result row) {
  if (table_.empty()) return "";
  has_remark_after_rows_ = false;
  const bool starts_line = !line_.empty() && (line_[0].variant != row.variant ||
                                              (layout_.name_width == 0 && line_[0].bytes != row.bytes));
  std::string lines = starts_line ? finish_line() : "";
  lines += header_for(row);
  line_.push_back(std::move(row));
  return line_.size() < layout_.backends.size() ? lines : lines + finish_line();
}

/// Rates and latencies have different columns, so a table that has both gets a header for each.
std::string ScreenPrinter::header_for(const Result& row) {
  const bool by_rate = is_shown_by_rate(row);
  const bool is_skipped = row.status == results::Status::skipped;
  if (!columns_.empty() && (by_rate == by_rate_ || is_skipped || !layout_.backends.empty())) return "";
  by_rate_ = by_rate;
  std::string legend;
  columns_ = layout_.backends.empty() ? columns_for_rows(table_, by_rate, terminal_.width, unit_)
                                      : columns_side_by_side(table_, layout_, terminal_.width, unit_, legend);
  return (legend.empty() ? "" : terminal_.lines(legend)) + line_of(&ScreenColumn::title);
}

std::string ScreenPrinter::line_of(const std::function<std::string(const ScreenColumn&)>& text_of) const {
  std::string text;
  std::string line;
  std::size_t end = 0;  // a cell that overflows takes its room from the padding of the next ones
  for (const ScreenColumn& column : columns_) {
    std::string cell = printable(text_of(column));
    if (column.is_left_aligned && cell.size() > column.width) text = terminal_.lines(std::exchange(cell, ""));
    const bool is_first = end == 0;
    end += column.width + (is_first ? 0 : 1);
    line += column.is_left_aligned ? fmt::format("{:<{}}", cell, end)
                                   : fmt::format("{}{:>{}}", is_first ? "" : " ", cell,
                                                 end - std::min(end, line.size() + (is_first ? 0 : 1)));
  }
  return text + line + '\n';
}

std::string ScreenPrinter::finish_line() {
  if (line_.empty()) return "";
  std::string lines = line_of([this](const ScreenColumn& column) {
    const std::string text = column.text(line_);
    return text.empty() ? "-" : text;
  });
  for (const Result& row : line_) lines += notes_on(row);
  if (const Result* leader = layout_.backends.empty() ? line_.data() : leading_row(line_, layout_))
    keep_for_conclusion(*leader);
  line_.clear();
  return lines;
}

std::string ScreenPrinter::notes_on(const Result& row) {
  has_marks_ = has_marks_ || (!by_rate_ && row.has(results::Caveat::few_samples));
  is_checked_ = is_checked_ || row.wrong.has_value();
  for (const std::string_view remark : results::remarks_in(row.run_note)) {
    if (remark != row.few_samples_remark && said_.emplace(remark).second) run_notes_.emplace_back(remark);
  }
  const std::string whose = layout_.backends.empty() ? "" : row.backend + ": ";
  std::string lines;
  if (row.wrong > 0U) {
    ++wrong_rows_;
    lines =
        terminal_.painted(fmt::format("  {}WRONG DATA in {} places", whose, *row.wrong), cli::Colour::red) +
        '\n';
  }
  for (const std::string_view remark : results::remarks_in(row.note)) {
    // A remark that a back end has at every size would bury the figures.
    const bool is_repeated = !row.backend.empty() && !said_.emplace(row.backend + std::string(remark)).second;
    if (remark != row.few_samples_remark && !is_repeated)
      lines += terminal_.lines(whose + std::string(remark), "  ", "  ");
  }
  return lines;
}

void ScreenPrinter::keep_for_conclusion(const Result& row) {
  if (row.step || row.wrong > 0U) return;
  if (row.speedup && !layout_.backends.empty() && row.backend != "mpi") speedups_.push_back(*row.speedup);
  if (!row.backend.empty() || !row.bytes || (best_ && best_->metric != row.metric)) return;
  const bool is_better = by_rate_ ? row.mb_per_s > (best_ ? best_->mb_per_s : 0)
                                  : row.p50_us && (!best_ || row.p50_us < best_->p50_us);
  if (is_better) best_ = row;
}

std::string ScreenPrinter::result_text() const {
  if (!speedups_.empty()) {
    double logarithms = 0;
    for (const double speedup : speedups_) logarithms += std::log(speedup);
    return fmt::format("{} {} {:.2f}x mpi's speed.", layout_.backends.front(),
                       speedups_.size() == 1 ? "has" : "averages",
                       std::exp(logarithms / static_cast<double>(speedups_.size())));
  }
  if (!best_) return "";
  if (is_shown_by_rate(*best_))
    return fmt::format("Highest bandwidth: {} at {}.", rate_text(*best_->mb_per_s, unit_),
                       format_size(*best_->bytes));
  return fmt::format("Lowest median: {} at {}.", format_time(*best_->p50_us), format_size(*best_->bytes));
}

std::string ScreenPrinter::conclusion() {
  std::string lines = finish_line();
  for (const std::string& note : std::exchange(run_notes_, {}))
    lines += terminal_.lines(note, "Note: ", "  ");
  if (wrong_rows_ > 0) {
    return lines +
           terminal_.painted(fmt::format("WRONG DATA in {} row{}.", wrong_rows_, wrong_rows_ == 1 ? "" : "s"),
                             cli::Colour::red) +
           '\n';
  }
  // A program that has drawn its own conclusion needs no second one.
  std::string text = has_remark_after_rows_ ? "" : result_text();
  if (is_checked_ && !has_remark_after_rows_) append_word(text, "No wrong data.");
  if (has_marks_) append_word(text, "(* under 10 samples)");
  return text.empty() ? lines : lines + terminal_.lines(text);
}

}  // namespace fabmark::bench
