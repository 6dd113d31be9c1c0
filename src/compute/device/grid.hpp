#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "compute/device/kernel_arguments.hpp"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define FABMARK_PER_THREAD __device__ __forceinline__
#else
#include "compute/elements.hpp"
#define FABMARK_PER_THREAD inline
#endif

// How a kernel's elements are shared among GPU threads, and what each does, with the bits of cpu/scalar.hpp.
// All but the 16-bit conversions is the same code for nvcc and for the host's compiler, where tests run it.
namespace fabmark::compute::grid {

#ifdef __CUDACC__
using Half = __half;
using BHalf = __nv_bfloat16;
using Widened = float;
#else
using Half = Float16;
using BHalf = BFloat16;
using Widened = double;
#endif

inline constexpr unsigned block_threads = 256;

template <class To, class From>
FABMARK_PER_THREAD To same_bits(From from) {
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

template <class Element>
using Bits = std::conditional_t<sizeof(Element) == 2, std::uint16_t, std::uint32_t>;

template <class Element>
FABMARK_PER_THREAD float widen(Bits<Element> bits) {
  return static_cast<float>(static_cast<Widened>(same_bits<Element>(bits)));
}

template <class Element>
FABMARK_PER_THREAD Bits<Element> narrow(float value) {
  return std::isnan(value) ? static_cast<Bits<Element>>(~0U) : same_bits<Bits<Element>>(Element(value));
}

/// The sum, with its last bit set if it is inexact. Rounding that again is rounding the exact sum.
FABMARK_PER_THREAD float sum_to_odd(float a, float b) {
  const float sum = a + b;
  const float error = fabsf(a) < fabsf(b) ? a - (sum - b) : b - (sum - a);
  if (!(fabsf(error) > 0)) return sum;
  const std::uint32_t overshot = std::signbit(error) != std::signbit(sum) ? 1 : 0;
  return same_bits<float>((same_bits<std::uint32_t>(sum) - overshot) | 1);
}

template <ElementOp Op, bool RoundsTwice>
FABMARK_PER_THREAD float combine(float a, float b) {
  if (Op == ElementOp::cast) return a;
  if (Op == ElementOp::sum) return RoundsTwice ? sum_to_odd(a, b) : a + b;
  if (Op == ElementOp::prod) return a * b;
  if (std::isnan(a) || std::isnan(b)) return a + b;
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return a_is_less == (Op == ElementOp::min) ? a : b;
}

/// Loaded or stored by one instruction.
template <class Element, std::size_t Length>
struct alignas(Length * sizeof(Element)) Vector {
  Bits<Element> lanes[Length];
};

/// The first threads take a vector each, from `head` on. The others take one element before or after those.
struct Shares {
  std::size_t head;
  std::size_t vectors;
  std::size_t blocks;
};

template <ElementOp Op, class From, class To>
struct Work {
  /// Elements in 128 bits of the wider type.
  static constexpr std::size_t width = sizeof(From) == 2 && sizeof(To) == 2 ? 8 : 4;

  /// There are no vectors unless one head aligns all the arrays.
  static Shares share(const KernelArguments& arguments) {
    const auto index_of = [](const std::byte* address, std::size_t element) {
      return reinterpret_cast<std::uintptr_t>(address) / element % width;
    };
    const std::size_t lane = index_of(arguments.left, sizeof(From));
    bool aligned = Op == ElementOp::cast || index_of(arguments.right, sizeof(From)) == lane;
    for (std::size_t i = 0; i < arguments.target_count; ++i)
      aligned &= index_of(arguments.targets[i], sizeof(To)) == lane;

    for (std::size_t i = 0; i < arguments.further_count; ++i)
      aligned &= index_of(arguments.further[i], sizeof(From)) == lane;
    const std::size_t head = (width - lane) % width;
    const std::size_t vectors = aligned && arguments.count > head ? (arguments.count - head) / width : 0;
    const std::size_t threads = arguments.count - vectors * (width - 1);
    return {head, vectors, (threads + block_threads - 1) / block_threads};
  }

  static FABMARK_PER_THREAD void run(const KernelArguments& arguments, const Shares& shares,
                                     std::size_t thread) {
    if (thread < shares.vectors) return elements<width>(arguments, shares.head + thread * width);
    const std::size_t single = thread - shares.vectors;
    const std::size_t index = single < shares.head ? single : single + shares.vectors * width;
    if (index < arguments.count) elements<1>(arguments, index);
  }

 private:
  static FABMARK_PER_THREAD Bits<To> result(Bits<From> a, Bits<From> b) {
    if constexpr (Op == ElementOp::cast && std::is_same_v<From, To>) {
      return a;
    } else {
      constexpr bool rounds_twice = sizeof(To) == 2 && !std::is_same_v<From, To>;
      return narrow<To>(combine<Op, rounds_twice>(widen<From>(a), widen<From>(b)));
    }
  }

  template <std::size_t Length>
  static FABMARK_PER_THREAD void elements(const KernelArguments& arguments, std::size_t first) {
    using In = Vector<From, Length>;
    using Out = Vector<To, Length>;
    const In left = *reinterpret_cast<const In*>(arguments.left + first * sizeof(From));
    In right = left;
    if (Op != ElementOp::cast) right = *reinterpret_cast<const In*>(arguments.right + first * sizeof(From));
    Out out;
    if (Op == ElementOp::cast || arguments.further_count == 0) {
      for (std::size_t i = 0; i < Length; ++i) out.lanes[i] = result(left.lanes[i], right.lanes[i]);
    } else {
      float folded[Length];
      for (std::size_t i = 0; i < Length; ++i)
        folded[i] = combine<Op, false>(widen<From>(left.lanes[i]), widen<From>(right.lanes[i]));
      for (std::size_t term = 0; term < arguments.further_count; ++term) {
        const In next = *reinterpret_cast<const In*>(arguments.further[term] + first * sizeof(From));
        for (std::size_t i = 0; i < Length; ++i)
          folded[i] = combine<Op, false>(folded[i], widen<From>(next.lanes[i]));
      }
      for (std::size_t i = 0; i < Length; ++i) out.lanes[i] = narrow<To>(folded[i]);
    }
    for (std::size_t i = 0; i < arguments.target_count; ++i)
      *reinterpret_cast<Out*>(arguments.targets[i] + first * sizeof(To)) = out;
  }
};

template <class Function>
auto with_type(DataType type, const Function& function) {
  if (type == DataType::fp16) return function(Half{});
  return type == DataType::bf16 ? function(BHalf{}) : function(float{});
}

template <ElementOp Op, class From, class Function>
auto with_result_type(DataType type, const Function& function) {
  return with_type(type, [&](auto to) { return function(Work<Op, From, decltype(to)>{}); });
}

/// Calls `function` with the Work for this arithmetic.
template <class Function>
auto with_work(const Arithmetic& arithmetic, const Function& function) {
  return with_type(arithmetic.from, [&](auto from) {
    using From = decltype(from);
    const ElementOp operation = arithmetic.operation;
    if (operation == ElementOp::cast) return with_result_type<ElementOp::cast, From>(arithmetic.to, function);
    if (operation == ElementOp::sum) return with_result_type<ElementOp::sum, From>(arithmetic.to, function);
    if (operation == ElementOp::prod) return function(Work<ElementOp::prod, From, From>{});
    if (operation == ElementOp::min) return function(Work<ElementOp::min, From, From>{});
    return function(Work<ElementOp::max, From, From>{});
  });
}

}  // namespace fabmark::compute::grid
