#include "bench/apps/matrix.hpp"

namespace fabmark::bench {

void Matrix::make_dense() {
  std::vector<double> cells(rows() * columns);
  for (std::size_t row = 0; row < rows(); ++row) {
    for_each(row, [&](std::size_t column, double value) { cells[row * columns + column] = value; });
  }
  for (std::size_t row = 0; row < starts.size(); ++row) starts[row] = row * columns;
  values = std::move(cells);
  indices = std::vector<int>();
  dense = true;
}

double Matrix::squared_norm(std::size_t row) const {
  double sum = 0;
  for_each(row, [&](std::size_t, double value) { sum += value * value; });
  return sum;
}

}  // namespace fabmark::bench
