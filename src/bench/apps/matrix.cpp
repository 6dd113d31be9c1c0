#include "bench/apps/matrix.hpp"

#include <Eigen/SparseCore>
#include <memory>

#include "util/error.hpp"

#ifdef FABMARK_MKL
#include <mkl_spblas.h>
#endif

namespace fabmark::bench {
namespace {

using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor, int>;

#ifdef FABMARK_MKL

constexpr const char* sparse_library = "mkl";

void sparse_product(Eigen::Map<const Sparse> left, Eigen::Map<const Dense> right, Eigen::Map<Dense> product) {
  const auto check = [](sparse_status_t status) {
    if (status != SPARSE_STATUS_SUCCESS)
      fail<Error>("oneMKL's sparse product failed with status {}", int{status});
  };
  // The arrays are only read, but oneMKL does not say so.
  auto* starts = const_cast<int*>(left.outerIndexPtr());
  sparse_matrix_t handle = nullptr;
  check(mkl_sparse_d_create_csr(
      &handle, SPARSE_INDEX_BASE_ZERO, static_cast<int>(left.rows()), static_cast<int>(left.cols()), starts,
      starts + 1, const_cast<int*>(left.innerIndexPtr()), const_cast<double*>(left.valuePtr())));
  const std::unique_ptr<sparse_matrix, decltype(&mkl_sparse_destroy)> owner(handle, mkl_sparse_destroy);
  const auto width = static_cast<int>(right.cols());
  check(mkl_sparse_d_mm(SPARSE_OPERATION_NON_TRANSPOSE, 1, handle, {.type = SPARSE_MATRIX_TYPE_GENERAL},
                        SPARSE_LAYOUT_ROW_MAJOR, right.data(), width, width, 0, product.data(), width));
}

#else

constexpr const char* sparse_library = "eigen";

/// Eigen's loop over a row of unknown width costs more than its arithmetic, so the columns from `first` on go
/// in panels whose width it knows.
template <int Width = 16>
void sparse_product(const Eigen::Map<const Sparse>& left, const Eigen::Map<const Dense>& right,
                    Eigen::Map<Dense>& product, Eigen::Index first = 0) {
  for (; first + Width <= right.cols(); first += Width) {
    product.middleCols<Width>(first).noalias() = left * right.middleCols<Width>(first);
  }
  if constexpr (Width > 1) sparse_product<Width / 2>(left, right, product, first);
}

#endif

}  // namespace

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

void multiply(const Matrix& matrix, std::size_t first, std::span<const double> right, std::size_t width,
              std::span<double> product) {
  const auto rows = static_cast<Eigen::Index>(product.size() / width);
  const auto inner = static_cast<Eigen::Index>(matrix.columns);
  const Eigen::Map<const Dense> factor(right.data(), inner, static_cast<Eigen::Index>(width));
  Eigen::Map<Dense> result(product.data(), rows, factor.cols());
  const std::size_t offset = matrix.starts[first];
  if (matrix.dense) {
    result.noalias() = Eigen::Map<const Dense>(matrix.values.data() + offset, rows, inner) * factor;
    return;
  }
  // The libraries count non-zeros in an int, which is enough for these rows if not for all.
  std::vector<int> starts(rows + 1);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::size_t start = matrix.starts[first + i] - offset;
    if (start > INT_MAX) fail<UsageError>("{} consecutive rows have more than {} non-zeros", i, INT_MAX);
    starts[i] = static_cast<int>(start);
  }
  if (starts.back() == 0) {
    result.setZero();
    return;
  }
  sparse_product({rows, inner, starts.back(), starts.data(), &matrix.indices[offset], &matrix.values[offset]},
                 factor, result);
}

const char* product_library(const Matrix& matrix) { return matrix.dense ? "eigen" : sparse_library; }

}  // namespace fabmark::bench
