#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "results/schema/columns.hpp"

// From the text of one cell to a field of a Result.
namespace fabmark::results {

/// A header's cell, in any case and with blanks or hyphens for underscores, as fabmark spells it.
std::string column_name(std::string_view title);

/// The column with this name, in any of those spellings, or null.
const Column* find_column(std::string_view name);

/// Whether the column holds a time, a rate or a share. False for null.
bool is_measured(const Column* column);

/// The whole text as a number, which may be NaN or infinite.
std::optional<double> to_number(std::string_view text);

/// The same for a number as spreadsheets save it around the world: "1,234.5", "1.234,5", "1 234,5",
/// "1'234.5".
std::optional<double> to_local_number(std::string_view text, char decimal_mark);

/// Stores a cell's text or, in a numeric column, its `value`. Throws, naming the column, if the column cannot
/// hold it. A placeholder such as "-" or "n/a" leaves a numeric column empty.
void store_cell(Result& row, const Column& column, std::string_view text, std::optional<double> value);

/// The same for the column with this name. A number is multiplied by `scale`.
void store_text(Result& row, std::string_view column, std::string_view text, double scale = 1);

/// Detects a file that was cut off inside its last cell, by comparing that cell with those above it.
class TruncationCheck {
 public:
  /// Takes the last cell of each row in turn. Throws if its line has no ending and the cell looks cut: a
  /// number with fewer decimals than all those above it, or a text that is only the start of the one above.
  void check(std::string_view cell, bool is_number, bool line_ended);

  [[noreturn]] static void refuse(std::string_view cell);

  const std::optional<std::string>& previous() const { return previous_; }

 private:
  std::optional<std::string> previous_;
  bool same_decimals_ = true;
  bool some_empty_ = false;  ///< then an empty text is no sign of a cut
};

}  // namespace fabmark::results
