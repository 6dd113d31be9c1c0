#pragma once

// nvcc reads this header too, as C++17.

#include "fabmark/types.hpp"

namespace fabmark::compute {

enum class ElementOp { cast, sum, prod, min, max, divide };

/// What a kernel computes. Only `cast` and `sum` can change the type, and only the CPU can `divide`.
struct Arithmetic {
  ElementOp operation;
  DataType from;
  DataType to;
};

}  // namespace fabmark::compute
