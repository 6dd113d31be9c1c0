#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <type_traits>

#include "compute/cpu/arithmetic.hpp"
#include "compute/elements.hpp"

// The arithmetic of docs/data.md, one element at a time: for tails, and for CPUs with no SIMD target.
// vector-inl.hpp must give the same bits.
namespace fabmark::compute::scalar {

/// Whether a sum that was rounded to nearest in a wider type could round the wrong way into `To`. It cannot
/// if the operands are no more precise than `To`, or if the wider type holds their sum exactly.
template <class From, class To>
inline constexpr bool rounds_twice = !std::is_integral_v<From> && !std::is_integral_v<To> &&
                                     !std::is_same_v<From, To> && sizeof(To) <= sizeof(From);

/// The sum, with its last bit set if it is inexact. Rounding that again is rounding the exact sum.
inline double sum_to_odd(double a, double b) {
  if (std::abs(a) < std::abs(b)) std::swap(a, b);
  const double sum = a + b;
  const double error = b - (sum - a);
  if (!(std::abs(error) > 0)) return sum;
  const std::uint64_t overshot = std::signbit(error) != std::signbit(sum) ? 1 : 0;
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(sum) - overshot) | 1);
}

template <ElementOp Op>
std::int64_t combine(std::int64_t a, std::int64_t b) {
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  if constexpr (Op == ElementOp::sum) return static_cast<std::int64_t>(x + y);
  if constexpr (Op == ElementOp::prod) return static_cast<std::int64_t>(x * y);
  if constexpr (Op == ElementOp::min) return std::min(a, b);
  if constexpr (Op == ElementOp::max) return std::max(a, b);
  return a;
}

template <ElementOp Op>
double combine(double a, double b) {
  if constexpr (Op == ElementOp::sum) return a + b;
  if constexpr (Op == ElementOp::prod) return a * b;
  if (Op == ElementOp::cast || std::isnan(a)) return a;
  if (std::isnan(b)) return b;
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return a_is_less == (Op == ElementOp::min) ? a : b;
}

template <class To>
To finish(double value) {
  if constexpr (!std::is_integral_v<To>) {
    if (std::isnan(value)) return rounded_to<To>(std::bit_cast<double>(~std::uint64_t{0}));
  }
  return rounded_to<To>(value);
}

template <ElementOp Op, class From, class To>
To result(From a, From b) {
  if constexpr (std::is_integral_v<From>) {
    const std::int64_t value = combine<Op>(std::int64_t{a}, std::int64_t{b});
    if constexpr (std::is_integral_v<To>) {
      return static_cast<To>(value);
    } else {
      return rounded_to<To>(static_cast<double>(value));
    }
  } else if constexpr (Op == ElementOp::sum && rounds_twice<From, To>) {
    return finish<To>(sum_to_odd(static_cast<double>(a), static_cast<double>(b)));
  } else {
    return finish<To>(combine<Op>(static_cast<double>(a), static_cast<double>(b)));
  }
}

/// As a KernelFunction, for the elements from `begin` to `end`. One copy serves every instruction set.
template <ElementOp Op, class From, class To>
[[gnu::noinline]] void compute_elements(const std::byte* left, const std::byte* right, std::byte* first,
                                        std::byte* second, std::size_t begin, std::size_t end) {
  for (std::size_t i = begin; i < end; ++i) {
    const From a = element_at<From>(left, i);
    const To value = result<Op, From, To>(a, Op == ElementOp::cast ? a : element_at<From>(right, i));
    set_element(first, i, value);
    if (second != nullptr) set_element(second, i, value);
  }
}

/// The type in which a fold combines its terms.
template <class Element>
using Accumulator = std::conditional_t<sizeof(Element) == 2, float, Element>;

/// As a FoldFunction.
template <ElementOp Op, class From>
[[gnu::noinline]] void fold_elements(std::span<const std::byte* const> terms, std::size_t first,
                                     std::byte* results, std::size_t count) {
  using To = Accumulator<From>;
  const auto term_at = [first](const std::byte* term, std::size_t i) {
    const From value = element_at<From>(term, first + i);
    if constexpr (std::is_same_v<From, To>) {
      return value;
    } else {
      return static_cast<To>(static_cast<double>(value));
    }
  };
  for (std::size_t i = 0; i < count; ++i) {
    To folded = term_at(terms[0], i);
    for (const std::byte* term : terms.subspan(1)) folded = result<Op, To, To>(folded, term_at(term, i));
    set_element(results, i, folded);
  }
}

}  // namespace fabmark::compute::scalar
