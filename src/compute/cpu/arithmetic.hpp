#pragma once

#include "fabmark/types.hpp"

namespace fabmark::compute {

enum class LoopKind { cast, sum, prod, min, max };

/// What a kernel computes. Only `cast` and `sum` can change the type.
struct Arithmetic {
  LoopKind operation;
  DataType from;
  DataType to;
};

}  // namespace fabmark::compute
