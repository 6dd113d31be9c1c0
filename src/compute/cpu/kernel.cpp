#include "compute/cpu/kernel.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "compute/elements.hpp"
#include "util/memory.hpp"
#include "util/units.hpp"

namespace fabmark::compute {
namespace {

/// Results for many targets pass through this much of the first-level cache.
constexpr std::size_t chunk_bytes = 4096;

std::size_t bytes_to_next_line(const std::byte* address) {
  return -reinterpret_cast<std::uintptr_t>(address) % cache_line;
}

/// A kernel function with its arguments, which move along the arrays.
struct Cursor {
  KernelFunction function;
  std::size_t from_size;
  std::size_t to_size;
  const std::byte* left;
  const std::byte* right;
  std::byte* first;
  std::byte* second;

  void skip(std::size_t count) {
    left += count * from_size;
    first += count * to_size;
    if (right != nullptr) right += count * from_size;
    if (second != nullptr) second += count * to_size;
  }

  std::size_t head_bytes(Streamed streamed) const {
    return bytes_to_next_line(streamed == Streamed::second ? second : first);
  }

  bool can_run(Streamed streamed) const {
    if (streamed == Streamed::none) return true;
    const std::size_t head = head_bytes(streamed);
    return head % to_size == 0 && (second == nullptr || bytes_to_next_line(second) == head);
  }

  /// Streams whole cache lines only: a part of one would cost a read of the rest.
  void run(std::size_t count, Streamed streamed) {
    if (streamed != Streamed::none) {
      const std::size_t head = std::min(head_bytes(streamed) / to_size, count);
      const std::size_t body = (count - head) * to_size / cache_line * cache_line / to_size;
      function(left, right, first, second, head, Streamed::none);
      skip(head);
      function(left, right, first, second, body, streamed);
      skip(body);
      count -= head + body;
    }
    function(left, right, first, second, count, Streamed::none);
  }
};

ElementOp operation_of(ReduceOp op) {
  constexpr std::array operations{ElementOp::sum, ElementOp::prod, ElementOp::min, ElementOp::max,
                                  ElementOp::sum};
  return operations.at(static_cast<std::size_t>(op));
}

/// The 16-bit types are divided in fp32.
void divide_chunk(DataType type, const std::byte* from, std::byte* to, std::size_t count, int divisor) {
  with_element_type(type, [&]<class Element>(Element) {
    if constexpr (std::is_arithmetic_v<Element>) {
      for (std::size_t i = 0; i < count; ++i)
        set_element<Element>(to, i, element_at<Element>(from, i) / static_cast<Element>(divisor));
    } else {
      std::array<float, chunk_bytes / sizeof(Element)> wide;
      auto* const bytes = reinterpret_cast<std::byte*>(wide.data());
      choose_function(ElementOp::cast, type, DataType::fp32)(from, nullptr, bytes, nullptr, count,
                                                             Streamed::none);
      for (std::size_t i = 0; i < count; ++i) wide[i] /= static_cast<float>(divisor);
      choose_function(ElementOp::cast, DataType::fp32, type)(bytes, nullptr, to, nullptr, count,
                                                             Streamed::none);
    }
  });
}

}  // namespace

Kernel::Kernel(KernelFunction function, std::uint16_t from_size, std::uint16_t to_size)
    : function_(function), byte_copy_(choose_byte_copy()), from_size_(from_size), to_size_(to_size) {}

Kernel::Kernel(ElementOp operation, DataType from, DataType to)
    : Kernel(choose_function(operation, from, to), size_of(from), size_of(to)) {
  arithmetic_ = {operation, from, to};
}

Kernel Kernel::reduce(DataType type, ReduceOp op) { return {operation_of(op), type, type}; }

Kernel Kernel::fold(DataType from, DataType to, ReduceOp op) {
  Kernel kernel(choose_function(ElementOp::cast, DataType::fp32, to), size_of(from), size_of(to));
  kernel.fold_ = choose_fold(operation_of(op), from);
  kernel.arithmetic_ = {operation_of(op), from, to};
  return kernel;
}

Kernel Kernel::fold_bytes() {
  Kernel kernel = add_bytes();
  kernel.fold_ = choose_byte_fold();
  return kernel;
}

Kernel Kernel::divide(DataType type, int divisor) {
  Kernel kernel = cast(type, type);
  kernel.divisor_ = divisor;
  kernel.arithmetic_.operation = ElementOp::divide;
  return kernel;
}

void Kernel::fold_into(std::byte* results, const Operands& operands, std::size_t first,
                       std::size_t count) const {
  std::array<const std::byte*, most_terms> room{operands.left, operands.right};
  const std::span terms(room.begin(), std::ranges::copy(operands.further, room.begin() + 2).out);
  if (to_size_ != 2) return fold_(terms, first, results, count);

  alignas(cache_line) std::array<std::byte, chunk_bytes> wide;
  for (std::size_t i = 0, step = wide.size() / sizeof(float); i < count; i += step) {
    const std::size_t length = std::min(step, count - i);
    fold_(terms, first + i, wide.data(), length);
    function_(wide.data(), nullptr, results + i * to_size_, nullptr, length, Streamed::none);
  }
}

void Kernel::run_slice(const Operands& operands, std::size_t begin, std::size_t end) const {
  const auto& [left, right, targets, count, streaming, caches_first, further] = operands;
  if (begin >= end || targets.empty()) return;
  const Streamed of_others = streaming ? Streamed::all : Streamed::none;
  const Streamed of_first = caches_first ? Streamed::none : of_others;
  const Streamed streamed = of_first != of_others && targets.size() > 1 ? Streamed::second : of_first;

  Cursor direct{
      function_, from_size_, to_size_, left, right, targets[0], targets.size() > 1 ? targets[1] : nullptr};
  if (fold_ != nullptr && targets.size() == 1 && streamed == Streamed::none) {
    fold_into(targets[0] + begin * to_size_, operands, begin, end - begin);
  } else if (fold_ == nullptr && divisor_ == 0 && targets.size() <= 2 && direct.can_run(streamed)) {
    direct.skip(begin);
    direct.run(end - begin, streamed);
  } else {
    alignas(cache_line) std::array<std::byte, chunk_bytes> chunk;
    for (std::size_t i = begin, step = chunk.size() / to_size_; i < end; i += step) {
      const std::size_t length = std::min(step, end - i);
      if (fold_ != nullptr) {
        fold_into(chunk.data(), operands, i, length);
      } else if (divisor_ != 0) {
        divide_chunk(arithmetic_.to, left + i * from_size_, chunk.data(), length, divisor_);
      } else {
        function_(left + i * from_size_, right == nullptr ? nullptr : right + i * from_size_, chunk.data(),
                  nullptr, length, Streamed::none);
      }
      for (std::byte* const& target : targets) {
        Cursor copy{byte_copy_, 1, 1, chunk.data(), nullptr, target + i * to_size_, nullptr};
        copy.run(length * to_size_, &target == targets.data() ? of_first : of_others);
      }
    }
  }
  if (streaming) fence_streaming_stores();
}

void Kernel::run_shared(const Operands& operands, int threads) const {
  const auto slices = static_cast<std::size_t>(threads);
  const std::size_t length = round_up(divide_up(operands.count, slices), cache_line);
  on_threads(slices, [&](std::size_t slice) {
    run_slice(operands, slice * length, std::min((slice + 1) * length, operands.count));
  });
}

}  // namespace fabmark::compute
