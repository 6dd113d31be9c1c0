#pragma once

#include <cstddef>

namespace fabmark {

/// fp8 and int8 are for the collectives that only move data. Nothing adds or casts them.
enum class DataType { fp32, fp64, fp16, bf16, int32, int64, fp8, int8 };

/// `avg` is the sum divided by the number of ranks. For integers that rounds towards zero.
enum class ReduceOp { sum, prod, min, max, avg };

/// Bytes in one element.
constexpr std::size_t size_of(DataType type) {
  if (type == DataType::fp8 || type == DataType::int8) return 1;
  if (type == DataType::fp16 || type == DataType::bf16) return 2;
  return type == DataType::fp32 || type == DataType::int32 ? 4 : 8;
}

}  // namespace fabmark
