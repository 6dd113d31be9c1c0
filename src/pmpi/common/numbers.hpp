#pragma once

#include <mpi.h>

#include <optional>

#include "fabmark/types.hpp"

namespace fabmark::pmpi {

/// A predefined datatype that can be reduced.
struct Number {
  enum class Kind { real, complex, with_sign, without_sign };

  MPI_Datatype type;
  Kind kind;
  int size = 0;  ///< that of a Fortran type depends on how MPI was built

  /// The type that has its bits, or those of each half of a complex number. Nothing for other than 32 or 64.
  std::optional<DataType> element() const {
    const int bytes = kind == Kind::complex ? size / 2 : size;
    if (bytes != 4 && bytes != 8) return std::nullopt;
    if (kind == Kind::real || kind == Kind::complex) return bytes == 4 ? DataType::fp32 : DataType::fp64;
    return bytes == 4 ? DataType::int32 : DataType::int64;
  }
};

/// Null for any other datatype.
const Number* find_number(MPI_Datatype type);

inline std::optional<ReduceOp> operation_of(MPI_Op op) {
  if (op == MPI_SUM) return ReduceOp::sum;
  if (op == MPI_MAX) return ReduceOp::max;
  if (op == MPI_MIN) return ReduceOp::min;
  return op == MPI_PROD ? std::optional(ReduceOp::prod) : std::nullopt;
}

}  // namespace fabmark::pmpi
