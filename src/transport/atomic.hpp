#pragma once

#include <array>
#include <cstddef>

#include "util/names.hpp"

namespace fabmark::transport {

/// `base` changes the target; `fetch` also returns its old value; `compare` takes a second operand too.
enum class AtomicForm { base, fetch, compare };

// Both lists are in the order of libfabric's enums.
// clang-format off
enum class AtomicOp {
  min, max, sum, prod, lor, land, bor, band, lxor, bxor, read, write,
  cswap, cswap_ne, cswap_le, cswap_lt, cswap_ge, cswap_gt, mswap,
};
enum class AtomicType {
  int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64, float_complex, double_complex,
  long_double, long_double_complex, int128, uint128,
};

constexpr auto names_of(AtomicForm) { return std::array{"base", "fetch", "compare"}; }
constexpr auto names_of(AtomicOp) { return std::array{
    "min", "max", "sum", "prod", "lor", "land", "bor", "band", "lxor", "bxor", "read", "write",
    "cswap", "cswap_ne", "cswap_le", "cswap_lt", "cswap_ge", "cswap_gt", "mswap"}; }
constexpr auto names_of(AtomicType) { return std::array{
    "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float", "double",
    "float_complex", "double_complex", "long_double", "long_double_complex", "int128", "uint128"}; }
// clang-format on

struct AtomicKind {
  AtomicForm form = AtomicForm::base;
  AtomicOp op = AtomicOp::min;
  AtomicType type = AtomicType::int8;
};

/// Whether libfabric defines this form of the operation at all.
constexpr bool has_form(AtomicOp op, AtomicForm form) {
  if (op >= AtomicOp::cswap) return form == AtomicForm::compare;
  return form == AtomicForm::fetch || (form == AtomicForm::base && op != AtomicOp::read);
}

/// The local side of one atomic operation: arrays of `count` elements in one registered region.
struct AtomicBuffers {
  std::size_t count;
  const std::byte* operand;
  const std::byte* compare;
  std::byte* result;
};

}  // namespace fabmark::transport
