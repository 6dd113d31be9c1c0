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
  /// `width` is the terminal's, or 0 without one. Without one, or if `wide`, no column is dropped and no line
  /// is broken.
  explicit TablePrinter(std::size_t width, bool wide = false, results::RateUnit unit = {})
      : wide_(wide), width_(wide ? 0 : width), unit_(unit) {}

  /// Adds p99.9 and the processor's use on a terminal. If `wide`, they follow the columns that a pipe gets.
  void set_columns(results::Table table);
  bool has_columns() const { return !table_.empty(); }

  /// "# text".
  std::string remark(std::string_view text);

  /// The row, after its caveat unless that was printed before, and after the header if it is the first.
  std::string row(results::Result row);

 private:
  bool wide_;
  std::size_t width_;
  results::RateUnit unit_;
  results::Table table_;
  std::string header_;  // until the first row
  std::set<std::string, std::less<>> remarks_;
};

/// The columns of the terminal on standard output, or 0 if there is none. Open MPI gives every rank a
/// terminal, whose size is 0 unless mpirun's own output goes to one.
std::size_t terminal_width();

}  // namespace fabmark::bench
