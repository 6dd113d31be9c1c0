#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "fabmark/types.hpp"

// The rules of docs/data.md on bit patterns, written from the formats' definitions with <cmath>. It shares no
// code with the product.
namespace fabmark::reference {

using Bits = std::uint64_t;
using Real = long double;

inline bool is_integer(DataType type) { return type == DataType::int32 || type == DataType::int64; }
inline int width(DataType type) { return 8 * static_cast<int>(size_of(type)); }
inline Bits all_ones(DataType type) { return ~Bits{0} >> (64 - width(type)); }
inline Bits sign_bit(DataType type) { return Bits{1} << (width(type) - 1); }

inline int fraction_bits(DataType type) {
  if (size_of(type) == 2) return type == DataType::fp16 ? 10 : 7;
  return size_of(type) == 4 ? 23 : 52;
}
inline int bias(DataType type) { return (1 << (width(type) - 2 - fraction_bits(type))) - 1; }
inline Bits infinity(DataType type) { return (2 * static_cast<Bits>(bias(type)) + 1) << fraction_bits(type); }

inline std::int64_t integer_of(DataType type, Bits bits) {
  return type == DataType::int32 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

inline Real value_of(DataType type, Bits bits) {
  if (is_integer(type)) return static_cast<Real>(integer_of(type, bits));
  const Real sign = (bits & sign_bit(type)) != 0 ? -1 : 1;
  bits &= ~sign_bit(type);
  if (bits >= infinity(type)) return bits == infinity(type) ? sign * INFINITY : NAN;
  const int exponent = std::max(static_cast<int>(bits >> fraction_bits(type)), 1);
  const Bits significand = bits - (static_cast<Bits>(exponent - 1) << fraction_bits(type));
  return sign * std::ldexp(static_cast<Real>(significand), exponent - bias(type) - fraction_bits(type));
}

/// The bits nearest to `value + rest`, where `rest` is too small to do anything but break a tie.
inline Bits nearest(DataType type, Real value, Real rest = 0) {
  if (is_integer(type)) {
    const auto limit = static_cast<Real>(sign_bit(type));
    const Real whole = std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), -limit, limit - 1);
    return static_cast<Bits>(static_cast<std::int64_t>(whole)) & all_ones(type);
  }
  if (std::isnan(value)) return all_ones(type);
  if (std::signbit(value)) return sign_bit(type) | nearest(type, -value, -rest);
  const int exponent = std::max(std::ilogb(value), 1 - bias(type));
  if (exponent > bias(type)) return infinity(type);
  const Real steps = std::ldexp(value, fraction_bits(type) - exponent);
  const bool broken_tie = steps - std::floor(steps) == 0.5L && rest != 0;
  const Real rounded = std::nearbyint(broken_tie ? steps + std::copysign(0.25L, rest) : steps);
  return (static_cast<Bits>(exponent + bias(type) - 1) << fraction_bits(type)) + static_cast<Bits>(rounded);
}

inline Bits integer_result(std::optional<ReduceOp> op, DataType from, DataType to, Bits a, Bits b) {
  const std::int64_t x = integer_of(from, a);
  const std::int64_t y = integer_of(from, b);
  std::int64_t value = x;
  if (op == ReduceOp::sum) __builtin_add_overflow(x, y, &value);
  if (op == ReduceOp::prod) __builtin_mul_overflow(x, y, &value);
  if (op == ReduceOp::min) value = std::min(x, y);
  if (op == ReduceOp::max) value = std::max(x, y);
  return is_integer(to) ? static_cast<Bits>(value) & all_ones(to) : nearest(to, static_cast<double>(value));
}

/// With no `op`, a cast of `a`.
inline Bits result(std::optional<ReduceOp> op, DataType from, DataType to, Bits a, Bits b) {
  if (!op && from == to) return a;
  if (is_integer(from)) return integer_result(op, from, to, a, b);
  const Real x = value_of(from, a);
  const Real y = value_of(from, b);
  if (!op) return nearest(to, x);
  if (std::isnan(x) || std::isnan(y)) return nearest(to, NAN);
  if (is_integer(to)) return nearest(to, static_cast<double>(x) + static_cast<double>(y));
  if (op == ReduceOp::prod) return nearest(to, x * y, std::fma(x, y, -(x * y)));
  if (op == ReduceOp::sum) {
    const Real sum = x + y;
    return nearest(to, sum, (x - (sum - (sum - x))) + (y - (sum - x)));
  }
  if (x == y) return op == ReduceOp::min ? a | b : a & b;
  return (x < y) == (op == ReduceOp::min) ? a : b;
}

}  // namespace fabmark::reference
