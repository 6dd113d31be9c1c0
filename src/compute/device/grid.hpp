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

// How a pass is shared among threads, and what each does. It gives the same bits as kernels/scalar.hpp.
// All but the 16-bit conversions is the same code for nvcc and for the host's compiler, where tests run it.
namespace fabmark::compute::grid {

#ifdef __CUDACC__
using Half = __half;
using Brain = __nv_bfloat16;
using Widened = float;
#else
using Half = Float16;
using Brain = BFloat16;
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

template <LoopKind Op, bool RoundsTwice>
FABMARK_PER_THREAD float combine(float a, float b) {
  if (Op == LoopKind::cast) return a;
  if (Op == LoopKind::sum) return RoundsTwice ? sum_to_odd(a, b) : a + b;
  if (Op == LoopKind::prod) return a * b;
  if (std::isnan(a) || std::isnan(b)) return a + b;
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return a_is_less == (Op == LoopKind::min) ? a : b;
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

template <LoopKind Op, class From, class To>
struct Work {
  /// Elements in 128 bits of the wider type.
  static constexpr std::size_t width = sizeof(From) == 2 && sizeof(To) == 2 ? 8 : 4;

  /// There are no vectors unless one head aligns all the arrays.
  static Shares share(const DevicePass& pass) {
    const auto index_of = [](const std::byte* address, std::size_t element) {
      return reinterpret_cast<std::uintptr_t>(address) / element % width;
    };
    const std::size_t lane = index_of(pass.left, sizeof(From));
    bool aligned = Op == LoopKind::cast || index_of(pass.right, sizeof(From)) == lane;
    for (std::size_t i = 0; i < pass.target_count; ++i)
      aligned &= index_of(pass.targets[i], sizeof(To)) == lane;

    const std::size_t head = (width - lane) % width;
    const std::size_t vectors = aligned && pass.count > head ? (pass.count - head) / width : 0;
    const std::size_t threads = pass.count - vectors * (width - 1);
    return {head, vectors, (threads + block_threads - 1) / block_threads};
  }

  static FABMARK_PER_THREAD void run(const DevicePass& pass, const Shares& shares, std::size_t thread) {
    if (thread < shares.vectors) return elements<width>(pass, shares.head + thread * width);
    const std::size_t single = thread - shares.vectors;
    const std::size_t index = single < shares.head ? single : single + shares.vectors * width;
    if (index < pass.count) elements<1>(pass, index);
  }

 private:
  static FABMARK_PER_THREAD Bits<To> result(Bits<From> a, Bits<From> b) {
    if constexpr (Op == LoopKind::cast && std::is_same_v<From, To>) {
      return a;
    } else {
      constexpr bool rounds_twice = sizeof(To) == 2 && !std::is_same_v<From, To>;
      return narrow<To>(combine<Op, rounds_twice>(widen<From>(a), widen<From>(b)));
    }
  }

  template <std::size_t Length>
  static FABMARK_PER_THREAD void elements(const DevicePass& pass, std::size_t first) {
    using In = Vector<From, Length>;
    using Out = Vector<To, Length>;
    const In left = *reinterpret_cast<const In*>(pass.left + first * sizeof(From));
    In right = left;
    if (Op != LoopKind::cast) right = *reinterpret_cast<const In*>(pass.right + first * sizeof(From));
    Out out;
    for (std::size_t i = 0; i < Length; ++i) out.lanes[i] = result(left.lanes[i], right.lanes[i]);
    for (std::size_t i = 0; i < pass.target_count; ++i)
      *reinterpret_cast<Out*>(pass.targets[i] + first * sizeof(To)) = out;
  }
};

template <class Function>
auto with_type(DataType type, const Function& function) {
  if (type == DataType::fp16) return function(Half{});
  return type == DataType::bf16 ? function(Brain{}) : function(float{});
}

template <LoopKind Op, class From, class Function>
auto with_result_type(DataType type, const Function& function) {
  return with_type(type, [&](auto to) { return function(Work<Op, From, decltype(to)>{}); });
}

/// Calls `function` with the Work for this arithmetic.
template <class Function>
auto with_work(const Arithmetic& arithmetic, const Function& function) {
  return with_type(arithmetic.from, [&](auto from) {
    using From = decltype(from);
    const LoopKind operation = arithmetic.operation;
    if (operation == LoopKind::cast) return with_result_type<LoopKind::cast, From>(arithmetic.to, function);
    if (operation == LoopKind::sum) return with_result_type<LoopKind::sum, From>(arithmetic.to, function);
    if (operation == LoopKind::prod) return function(Work<LoopKind::prod, From, From>{});
    if (operation == LoopKind::min) return function(Work<LoopKind::min, From, From>{});
    return function(Work<LoopKind::max, From, From>{});
  });
}

}  // namespace fabmark::compute::grid
