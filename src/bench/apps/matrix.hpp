#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace fabmark::bench {

/// A rank's rows: compressed sparse rows, or after make_dense() every cell.
struct Matrix {
  std::size_t columns = 0;
  std::vector<std::size_t> starts{0};
  std::vector<int> indices;  ///< ascending in each row; empty if dense
  std::vector<double> values;
  bool dense = false;

  std::size_t rows() const { return starts.size() - 1; }

  void add(int column, double value) {
    indices.push_back(column);
    values.push_back(value);
  }
  void end_row() { starts.push_back(values.size()); }

  void make_dense();

  /// Calls `visit(column, value)` for the row's non-zeros, in the same order for either storage.
  template <class Visit>
  void for_each(std::size_t row, Visit visit) const {
    const std::size_t first = starts[row];
    const std::size_t last = starts[row + 1];
    for (std::size_t i = first; i < last; ++i) {
      if (!dense) {
        visit(static_cast<std::size_t>(indices[i]), values[i]);
      } else if (values[i] != 0) {
        visit(i - first, values[i]);
      }
    }
  }

  double squared_norm(std::size_t row) const;
};

/// Multiplies some rows from `first` on by `right`, which is `width` wide, to fill `product`. Both are stored
/// row by row.
void multiply(const Matrix& matrix, std::size_t first, std::span<const double> right, std::size_t width,
              std::span<double> product);

/// The library that multiply() uses for this matrix.
const char* product_library(const Matrix& matrix);

}  // namespace fabmark::bench
