#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "results/import/cells.hpp"
#include "results/import/row_stream.hpp"

namespace fabmark::results {

/// Maps a title in a tool's table to a column of a Result.
struct TitleMapping {
  std::string_view title;
  std::string_view column;  ///< empty for a cell that is not kept
  double scale = 1;
};

/// Stores a printed number or text in the column that its title maps to, if there is one.
void store_printed(Result& row, std::string_view title, std::string_view word,
                   std::span<const TitleMapping> mappings);

/// The table that is being read from a log: its header, and the checks that all tools' rows need.
class PrintedTable {
 public:
  explicit PrintedTable(RowStream& rows) : rows_(rows) {}

  /// Opens a table whose header is `titles`. `mappings` must outlive it.
  void begin(std::vector<std::string> titles = {}, std::span<const TitleMapping> mappings = {},
             Form form = Form::tool_table, std::string test_id = "");
  void close() { titles_.clear(); }

  const std::vector<std::string>& titles() const { return titles_; }
  std::size_t width() const { return titles_.size(); }
  std::size_t index_of(std::string_view title) const;
  bool has(std::string_view title) const { return index_of(title) < width(); }

  /// The word under a title, or "".
  std::string_view cell(const Words& words, std::string_view title) const;

  /// Whether a line is one of the open table's rows, and not a message such as "2 total processes killed".
  bool is_row(const Words& words) const;

  /// The row's cells, without a remark that someone has typed after them. Throws if there are too few or too
  /// many.
  Words whole_row(Words words);

  /// `common` with the words stored under their titles, starting at the title numbered `first`.
  Result read(std::span<const std::string_view> words, Result common, std::size_t first = 0) const;

  const std::string& file() const { return rows_.place.file; }
  void add(Result row) { rows_.add(std::move(row)); }

  /// Whether the line that is being read has a line ending. A line without one may be cut off.
  bool line_ended = true;

 private:
  RowStream& rows_;
  std::vector<std::string> titles_;
  std::span<const TitleMapping> mappings_;
  TruncationCheck truncation_;
};

}  // namespace fabmark::results
