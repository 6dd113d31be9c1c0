#pragma once

#include <cstddef>

#include "compute/cpu/arithmetic.hpp"

namespace fabmark::compute {

constexpr bool device_has(DataType type) {
  return type == DataType::fp32 || type == DataType::fp16 || type == DataType::bf16;
}

/// One launch of a kernel, under the rules of Operands, with all addresses on the device.
struct KernelArguments {
  static constexpr std::size_t most_targets = 8;

  Arithmetic arithmetic;
  const std::byte* left;
  const std::byte* right;
  std::size_t count;  ///< at least 1
  std::size_t target_count;
  std::byte* targets[most_targets];  // std::array has no device functions
  std::size_t further_count;
  const std::byte* further[most_terms - 2];
};

}  // namespace fabmark::compute
