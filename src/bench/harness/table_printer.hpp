#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>

#include "results/schema/table.hpp"

namespace fabmark::bench {

/// Makes the lines that people read: remarks, the header and the rows.
class TablePrinter {
 public:
  /// With a `width` of 0, all columns are shown and no line is broken.
  explicit TablePrinter(std::size_t width) : width_(width) {}

  void set_columns(const results::Table& table);

  /// "# text".
  std::string remark(std::string_view text);

  /// The row, after its caveat unless that was printed before, and after the header if it is the first.
  std::string row(results::Result row);

 private:
  std::size_t width_;
  results::Table table_;
  std::string header_;  // until the first row
  std::set<std::string, std::less<>> remarks_;
};

/// The columns of the terminal on standard output, or 0 if there is none. Open MPI gives every rank a
/// terminal, whose size is 0 unless mpirun's own output goes to one.
std::size_t terminal_width();

}  // namespace fabmark::bench
