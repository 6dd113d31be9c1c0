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
  std::optional<DataType> element() const;
};

/// Null for any other datatype.
const Number* find_number(MPI_Datatype type);

std::optional<ReduceOp> operation_of(MPI_Op op);

}  // namespace fabmark::pmpi
