#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fabmark::cli {

enum class Colour { none, red, yellow, green };

/// Where text for people goes.
struct Terminal {
  std::size_t width = 0;  ///< 0 for a pipe or a file, whose lines are never broken
  bool has_colours = false;

  /// Open MPI gives every rank a terminal, whose width is 0 unless mpirun's own output goes to one.
  static Terminal of_standard_output();

  explicit operator bool() const { return width > 0; }

  /// `text` as whole lines that fit. The first begins with `first`, and the others with `others`.
  std::string lines(std::string_view text, const std::string& first = "",
                    const std::string& others = "") const;

  std::string painted(std::string_view text, Colour colour) const;
};

/// A table whose rows are all known before it is printed.
struct TextTable {
  struct Column {
    std::string title;
    bool holds_figures = false;  ///< they stand at the right, and are never broken
    bool wraps = false;
    bool is_optional = false;  ///< left out where there is no room
  };

  struct Row {
    std::vector<std::string> cells;
    Colour colour = Colour::none;  ///< of its first cell
  };

  std::vector<Column> columns;
  std::vector<Row> rows;
  bool moves_last_column = true;

  /// If the table is too wide, a last column that wraps moves under each row. Then optional columns are left
  /// out, and then other cells wrap.
  std::string text(const Terminal& terminal) const;
};

}  // namespace fabmark::cli
