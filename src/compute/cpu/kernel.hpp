#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "compute/cpu/dispatch.hpp"
#include "compute/cpu/threads.hpp"
#include "fabmark/types.hpp"

namespace fabmark::compute {

/// A target may be exactly one of the sources if both types have the same size. Nothing else may overlap.
struct Operands {
  const std::byte* left = nullptr;
  const std::byte* right = nullptr;  ///< not read by a cast or a division
  std::span<std::byte* const> targets;
  std::size_t count = 0;  ///< elements
  bool streaming =
      false;  ///< store past the cache, for targets that it cannot hold or that another core will load
  bool caches_first = false;            ///< but store to the first target as usual
  std::span<std::byte* const> further;  ///< the terms of a fold after `left` and `right`
};

/// An element-wise operation that loads its sources once and stores the result to every target. It is chosen
/// once for this CPU, and gives the same bits on every CPU. docs/data.md has the rules of its arithmetic.
class Kernel {
 public:
  /// An empty kernel, which must not be called.
  Kernel() = default;

  /// A plain copy if the types are equal.
  static Kernel cast(DataType from, DataType to) { return {ElementOp::cast, from, to}; }
  static Kernel add(DataType from, DataType to) { return {ElementOp::sum, from, to}; }

  /// For `avg` it adds, and divide() must follow.
  static Kernel reduce(DataType type, ReduceOp op);
  static Kernel divide(DataType type, int divisor);

  /// Reduces two to most_terms sources in one pass, from left to right. 16-bit elements are combined as
  /// fp32. The types are equal, or one is fp32 and the other has 16 bits.
  static Kernel fold(DataType from, DataType to, ReduceOp op);

  /// A copy whose elements are bytes.
  static Kernel copy_bytes() { return {choose_byte_copy(), 1, 1}; }

  /// A sum whose elements each hold four 8-bit integers.
  static Kernel add_bytes() { return {choose_byte_sum(), 4, 4}; }

  static Kernel fold_bytes();

  std::size_t from_size() const { return from_size_; }
  std::size_t to_size() const { return to_size_; }

  /// Has no meaning for the kernels on bytes.
  const Arithmetic& arithmetic() const { return arithmetic_; }

  void operator()(const Operands& operands) const {
    const std::size_t targets = operands.targets.size();
    if (operands.streaming || targets == 0 || targets > 2 || divisor_ != 0 || fold_ != nullptr)
      return run_slice(operands, 0, operands.count);
    function_(operands.left, operands.right, operands.targets[0],
              targets == 2 ? operands.targets[1] : nullptr, operands.count, Streamed::none);
  }

  void operator()(const Operands& operands, const Threads& threads) const {
    if (threads.share(operands.count * to_size_)) return run_shared(operands, threads.count);
    (*this)(operands);
  }

 private:
  Kernel(KernelFunction function, std::uint16_t from_size, std::uint16_t to_size);
  Kernel(ElementOp operation, DataType from, DataType to);

  void fold_into(std::byte* results, const Operands& operands, std::size_t first, std::size_t count) const;
  void run_slice(const Operands& operands, std::size_t begin, std::size_t end) const;
  void run_shared(const Operands& operands, int threads) const;

  KernelFunction function_ = nullptr;
  FoldFunction fold_ = nullptr;  // if set, function_ only rounds its results
  KernelFunction byte_copy_ = nullptr;
  std::uint16_t from_size_ = 0;  // these are narrow, as a plan of a large job holds many kernels
  std::uint16_t to_size_ = 0;
  int divisor_ = 0;
  Arithmetic arithmetic_{};
};

}  // namespace fabmark::compute
