#include "results/import/printed_table.hpp"

#include <algorithm>

#include "util/error.hpp"

namespace fabmark::results {

void PrintedTable::begin(std::span<const std::string_view> titles, std::span<const Heading> headings) {
  begin();
  for (const std::string_view title : titles) {
    const auto heading = std::find_if(headings.begin(), headings.end(),
                                      [&](const Heading& known) { return known.title == title; });
    fields_.push_back(heading == headings.end() ? Field{}
                                                : Field{find_column(heading->column), heading->scale});
  }
}

void PrintedTable::begin() {
  fields_.clear();
  last_cell_ = {};
  rows_.begin_table();
}

bool PrintedTable::is_row(const Words& words) const {
  if (!is_open() || words.empty() || !to_number(words[0])) return false;
  if (words.size() == 1) return width() == 1 || !line_ended_;
  return to_number(words[1]) || words.size() == width();
}

void PrintedTable::require_whole(const Words& words) {
  if (words.size() < width()) {
    fail<UsageError>("the row is cut off: it has {} of the table's {} columns", words.size(), width());
  }
  if (words.size() > width()) {
    fail<UsageError>("the row has {} columns and the table {}; keep standard error out of the file",
                     words.size(), width());
  }
  const std::string_view last = words.back();
  if (!line_ended_ && (to_number(last) ? last_cell_.number_is_cut(last) : last_cell_.text_is_cut(last))) {
    fail_cut_in_last_cell(last);
  }
  last_cell_.remember(last);
}

Result PrintedTable::read(std::span<const std::string_view> words, Result common, std::size_t first) const {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const Field& field = fields_.at(first + i);
    if (field.column != nullptr) store_printed(common, *field.column, words[i], field.scale);
  }
  return common;
}

void store_printed(Result& row, const Column& column, std::string_view word, double scale) {
  if (word == "-") return;
  const auto number = to_number(word);
  if (scale == 1 || !number) return store_cell(row, column, word);
  store_number(row, column, *number * scale);
}

}  // namespace fabmark::results
