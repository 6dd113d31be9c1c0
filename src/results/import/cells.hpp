#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "results/schema/columns.hpp"

// From the text of one cell to a field of a Result.
namespace fabmark::results {

/// The column with this name, in any case and with blanks or hyphens for underscores, or null.
const Column* find_column(std::string_view name);

bool holds_text(const Column& column);

/// The whole text as a number, which may be NaN or infinite.
std::optional<double> to_number(std::string_view text);

/// Whether a cell says "no value" as people, R or fabmark's table do: "", "-", "n/a".
bool is_placeholder(std::string_view text);

/// Each throws, naming the column, if the value is not one that the column can hold.
void store_cell(Result& row, const Column& column, std::string_view text);
void store_number(Result& row, const Column& column, double value);

/// Follows the last cell of each row, to tell whether a file without a final line ending was cut inside it.
class LastCell {
 public:
  void remember(std::string_view cell);

  /// Whether `cell` is empty, or has fewer decimals, where all the cells above it agree.
  bool number_is_cut(std::string_view cell) const;

  /// Whether `cell` is only the start of the cell above it.
  bool text_is_cut(std::string_view cell) const;

  const std::optional<std::string>& previous() const { return previous_; }

 private:
  std::optional<std::string> previous_;
  bool same_decimals_ = true;
};

[[noreturn]] void fail_cut_in_last_cell(std::string_view cell);

}  // namespace fabmark::results
