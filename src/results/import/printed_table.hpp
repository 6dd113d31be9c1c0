#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "results/import/cells.hpp"
#include "results/import/lines.hpp"
#include "results/import/row_stream.hpp"

namespace fabmark::results {

/// A title in a tool's table, and the column of a Result that its cells go to.
struct Heading {
  std::string_view title;
  std::string_view column;  ///< empty for a cell that is not kept
  double scale = 1;
};

/// What the readers of printed tables share: the table that is open, and the way out for its rows.
class PrintedTable {
 public:
  explicit PrintedTable(RowStream& rows) : rows_(rows) {}

  /// Opens a table whose header is `titles`. A title that is not in `headings` is not kept.
  void begin(std::span<const std::string_view> titles, std::span<const Heading> headings);

  /// Starts a table that has no header.
  void begin();

  void close() { fields_.clear(); }
  bool is_open() const { return !fields_.empty(); }
  std::size_t width() const { return fields_.size(); }

  /// Whether the line that is being read has a line ending.
  bool line_ended() const { return line_ended_; }
  void set_line_ended(bool ended) { line_ended_ = ended; }

  /// Whether a line is one of the open table's rows, and not a message such as "2 total processes killed".
  bool is_row(const Words& words) const;

  /// Throws unless the words are a whole row.
  void require_whole(const Words& words);

  /// `common` with the words stored under their titles, starting at the title numbered `first`.
  Result read(std::span<const std::string_view> words, Result common, std::size_t first = 0) const;

  void add(Result row) { rows_.add(std::move(row)); }

 private:
  struct Field {
    const Column* column;
    double scale;
  };

  RowStream& rows_;
  std::vector<Field> fields_;
  LastCell last_cell_;
  bool line_ended_ = true;
};

/// Stores a printed number, times `scale`, or a text.
void store_printed(Result& row, const Column& column, std::string_view word, double scale);

}  // namespace fabmark::results
