#include "results/import/printed_table.hpp"

#include <algorithm>

#include "util/error.hpp"

namespace fabmark::results {

void store_printed(Result& row, std::string_view title, std::string_view word,
                   std::span<const TitleMapping> mappings) {
  for (const TitleMapping& mapping : mappings) {
    if (mapping.title == title && !mapping.column.empty() && word != "-")
      store_text(row, mapping.column, word, mapping.scale);
  }
}

void PrintedTable::begin(std::vector<std::string> titles, std::span<const TitleMapping> mappings, Form form,
                         std::string test_id) {
  titles_ = std::move(titles);
  mappings_ = mappings;
  truncation_ = {};
  rows_.begin_table(form, std::move(test_id));
}

std::size_t PrintedTable::index_of(std::string_view title) const {
  return static_cast<std::size_t>(std::ranges::find(titles_, title) - titles_.begin());
}

std::string_view PrintedTable::cell(const Words& words, std::string_view title) const {
  return index_of(title) < std::min(width(), words.size()) ? words[index_of(title)] : "";
}

bool PrintedTable::is_row(const Words& words) const {
  if (width() == 0 || words.empty() || !to_number(words[0])) return false;
  if (words.size() == 1) return width() == 1 || !line_ended;
  return to_number(words[1]) || words.size() == width() ||
         (width() == 1 && words[0].find('.') != std::string_view::npos);
}

Words PrintedTable::whole_row(Words words) {
  if (words.size() < width()) {
    fail<UsageError>("the row is cut off: it has {} of the table's {} columns", words.size(), width());
  }
  const bool has_more = words.size() > width();
  if (has_more && to_number(words[width()])) {
    fail<UsageError>("the row has {} columns and its header {}; was other output written into the line?",
                     words.size(), width());
  }
  words.resize(width());
  truncation_.check(words.back(), to_number(words.back()).has_value(), line_ended || has_more);
  return words;
}

Result PrintedTable::read(std::span<const std::string_view> words, Result common, std::size_t first) const {
  for (std::size_t i = 0; i < words.size(); ++i)
    store_printed(common, titles_.at(first + i), words[i], mappings_);
  return common;
}

}  // namespace fabmark::results
