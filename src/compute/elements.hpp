#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "fabmark/types.hpp"

// One element at a time. Conversions assume the default rounding mode, to nearest even.
namespace fabmark::compute {

/// A 16-bit floating-point number with `FractionBits` bits after the point.
template <int FractionBits>
class ShortFloat {
 public:
  ShortFloat() = default;

  explicit ShortFloat(double value) {
    const auto wide = std::bit_cast<std::uint64_t>(value);
    const int exponent = std::max(static_cast<int>(wide >> 52 & 0x7FF) - 1023, 1 - bias);
    std::uint64_t magnitude = std::isnan(value) ? 0x7FFF : infinity;
    if (exponent <= bias) {
      // The last place of `anchor` is the last place of the result, so the addition does the rounding.
      const double anchor = power_of_two(exponent + 52 - FractionBits);
      const std::uint64_t steps =
          std::bit_cast<std::uint64_t>(std::abs(value) + anchor) - std::bit_cast<std::uint64_t>(anchor);
      magnitude = (static_cast<std::uint64_t>(exponent + bias - 1) << FractionBits) + steps;
    }
    bits_ = static_cast<std::uint16_t>(wide >> 63 << 15 | magnitude);
  }

  explicit operator double() const {
    const std::uint64_t magnitude = bits_ & 0x7FFFU;
    const std::uint64_t wide = std::uint64_t{bits_} >> 15 << 63 | magnitude << (52 - FractionBits);
    if (magnitude >= infinity) return std::bit_cast<double>(wide | std::uint64_t{0x7FF} << 52);
    return std::bit_cast<double>(wide) * power_of_two(1023 - bias);
  }

 private:
  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr std::uint64_t infinity = std::uint64_t{2 * bias + 1} << FractionBits;

  static double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  }

  std::uint16_t bits_;
};

using Float16 = ShortFloat<10>;
using BFloat16 = ShortFloat<7>;

/// Calls `function` with a value of the C++ type that holds one element of an arithmetic type.
template <class Function>
decltype(auto) with_element_type(DataType type, Function&& function) {
  // clang-format off
  switch (type) {
    case DataType::fp32:  return function(float{});
    case DataType::fp64:  return function(double{});
    case DataType::fp16:  return function(Float16{});
    case DataType::bf16:  return function(BFloat16{});
    case DataType::int32: return function(std::int32_t{});
    default:              break;
  }
  // clang-format on
  return function(std::int64_t{});
}

/// Rounds to nearest even. An integer saturates, and takes 0 for NaN.
template <class Element>
Element rounded_to(double value) {
  if constexpr (std::is_integral_v<Element>) {
    using Limits = std::numeric_limits<Element>;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    return std::isnan(value) ? 0 : static_cast<Element>(std::rint(value));
  } else {
    return static_cast<Element>(value);
  }
}

/// `base` needs no alignment.
template <class Element>
Element element_at(const std::byte* base, std::size_t index) {
  Element element;
  std::memcpy(&element, base + index * sizeof element, sizeof element);
  return element;
}

template <class Element>
void set_element(std::byte* base, std::size_t index, Element element) {
  std::memcpy(base + index * sizeof element, &element, sizeof element);
}

/// These two take the bits of an fp8 for an int8.
inline double load_element(DataType type, const std::byte* base, std::size_t index) {
  if (size_of(type) == 1) return element_at<std::int8_t>(base, index);
  return with_element_type(
      type, [&](auto element) { return static_cast<double>(element_at<decltype(element)>(base, index)); });
}

inline void store_element(DataType type, std::byte* base, std::size_t index, double value) {
  if (size_of(type) == 1) return set_element(base, index, rounded_to<std::int8_t>(value));
  with_element_type(type,
                    [&](auto element) { set_element(base, index, rounded_to<decltype(element)>(value)); });
}

}  // namespace fabmark::compute
