#pragma once

// nvcc reads this header too, as C++17.

#include "fabmark/types.hpp"

namespace fabmark::compute {

enum class ElementOp { cast, sum, prod, min, max, divide };

/// The most operands that a fold combines in one pass.
inline constexpr unsigned most_terms = 8;

/// What a kernel computes. Only `cast` and `sum` can change the type, and only the CPU can `divide`.
struct Arithmetic {
  ElementOp operation;
  DataType from;
  DataType to;
};

}  // namespace fabmark::compute
