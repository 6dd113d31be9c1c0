#pragma once

#include <cstdint>
#include <span>

#include "transport/atomic.hpp"

namespace fabmark::bench {

std::size_t size_of(transport::AtomicType type);

/// Whether the operation means anything on the type: complex numbers have no order, and only integers have
/// bits.
bool is_defined(transport::AtomicOp op, transport::AtomicType type);

/// Makes the inputs of one atomic operation from a seed, and computes serially what must come of them.
struct AtomicModel {
  using Bytes = std::span<std::byte>;

  transport::AtomicKind kind;
  std::uint64_t seed;
  bool repeated;  ///< the operation will run many times unchecked, so a product must stay finite

  void fill_target(Bytes target) const;

  /// `result` is poisoned.
  void fill_origin(Bytes operand, Bytes compare, Bytes result) const;

  /// Elements that differ from the model after one operation.
  std::uint64_t wrong_targets(Bytes target) const;
  std::uint64_t wrong_results(Bytes result) const;
};

}  // namespace fabmark::bench
