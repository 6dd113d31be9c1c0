#include "bench/p2p/loops/atomic_model.hpp"

#include <complex>
#include <cstring>
#include <tuple>
#include <utility>

#include "bench/p2p/loops/payload.hpp"

namespace fabmark::bench {
namespace {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

/// In the order of AtomicType.
using AtomicTypes = std::tuple<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                               std::uint32_t, std::int64_t, std::uint64_t, float, double, std::complex<float>,
                               std::complex<double>, long double, std::complex<long double>, Int128, Uint128>;

template <class T>
constexpr bool is_complex = std::is_class_v<T>;
template <class T>
constexpr bool is_whole = !is_complex<T> && !std::is_floating_point_v<T>;

/// Calls `function` with a value of the C++ type that `type` names.
template <std::size_t index = 0, class Function>
std::uint64_t with_type(transport::AtomicType type, const Function& function) {
  if constexpr (index + 1 < std::tuple_size_v<AtomicTypes>) {
    if (static_cast<std::size_t>(type) != index) return with_type<index + 1>(type, function);
  }
  return function(std::tuple_element_t<index, AtomicTypes>{});
}

/// The target's new value, as fi_atomic(3) defines it.
template <class T>
T apply_atomic(transport::AtomicOp op, T target, T operand, T compare) {
  const auto truth = [](bool value) { return value ? T(1) : T(0); };
  const auto swap_if = [&](bool condition) { return condition ? operand : target; };
  const bool target_set = target != T(0);
  const bool operand_set = operand != T(0);
  if (op == transport::AtomicOp::sum) return static_cast<T>(target + operand);
  if (op == transport::AtomicOp::prod) return static_cast<T>(target * operand);
  if (op == transport::AtomicOp::lor) return truth(target_set || operand_set);
  if (op == transport::AtomicOp::land) return truth(target_set && operand_set);
  if (op == transport::AtomicOp::lxor) return truth(target_set != operand_set);
  if (op == transport::AtomicOp::write) return operand;
  if (op == transport::AtomicOp::cswap) return swap_if(compare == target);
  if (op == transport::AtomicOp::cswap_ne) return swap_if(compare != target);
  if constexpr (!is_complex<T>) {
    if (op == transport::AtomicOp::min) return swap_if(operand < target);
    if (op == transport::AtomicOp::max) return swap_if(operand > target);
    if (op == transport::AtomicOp::cswap_le) return swap_if(compare <= target);
    if (op == transport::AtomicOp::cswap_lt) return swap_if(compare < target);
    if (op == transport::AtomicOp::cswap_ge) return swap_if(compare >= target);
    if (op == transport::AtomicOp::cswap_gt) return swap_if(compare > target);
  }
  if constexpr (is_whole<T>) {
    if (op == transport::AtomicOp::bor) return static_cast<T>(target | operand);
    if (op == transport::AtomicOp::band) return static_cast<T>(target & operand);
    if (op == transport::AtomicOp::bxor) return static_cast<T>(target ^ operand);
    if (op == transport::AtomicOp::mswap) return static_cast<T>((operand & compare) | (target & ~compare));
  }
  return target;
}

/// Small enough for exact sums and products, and often zero. Integers use all their bits where they can.
template <class T>
T draw_value(transport::AtomicOp op, std::uint64_t random) {
  const bool logical =
      op == transport::AtomicOp::lor || op == transport::AtomicOp::land || op == transport::AtomicOp::lxor;
  if (logical && (random >> 63) != 0) return T(0);
  const auto small = static_cast<int>(random % 15) - 7;
  if constexpr (is_complex<T>) {
    using Part = T::value_type;
    return {static_cast<Part>(small), static_cast<Part>(random / 15 % 8)};
  } else if constexpr (is_whole<T>) {
    if (op != transport::AtomicOp::sum && op != transport::AtomicOp::prod)
      return static_cast<T>(Uint128{scramble(random)} << 64 | random);
  }
  if constexpr (!is_complex<T>) return static_cast<T>(T(-1) < T(0) ? small : small + 7);
}

template <class T>
struct AtomicInputs {
  T target;
  T operand;
  T compare;

  AtomicInputs(const AtomicModel& model, std::size_t index) {
    const transport::AtomicOp op = model.kind.op;
    const std::uint64_t random = scramble(scramble(model.seed) + index);
    target = draw_value<T>(op, scramble(random + 1));
    operand =
        model.repeated && op == transport::AtomicOp::prod ? T(1) : draw_value<T>(op, scramble(random + 2));
    compare = random % 3 == 0 ? target : draw_value<T>(op, scramble(random + 3));
  }
};

/// Calls `visit(offset, inputs)` for each element, and adds up what it returns.
template <class Visit>
std::uint64_t each_element(const AtomicModel& model, std::size_t bytes, const Visit& visit) {
  return with_type(model.kind.type, [&]<class T>(T) {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < bytes / sizeof(T); ++i)
      sum += visit(i * sizeof(T), AtomicInputs<T>(model, i));
    return sum;
  });
}

template <class T>
void store_value(std::byte& first, const T& value) {
  std::memcpy(&first, &value, sizeof value);
}

/// By value, since a long double has padding.
template <class T>
std::uint64_t differs(const std::byte& first, const T& expected) {
  T value{};
  std::memcpy(&value, &first, sizeof value);
  return value == expected ? 0 : 1;
}

}  // namespace

std::size_t size_of(transport::AtomicType type) {
  return with_type(type, [](auto value) { return sizeof value; });
}

bool is_defined(transport::AtomicOp op, transport::AtomicType type) {
  using enum transport::AtomicOp;
  const bool bitwise = op == bor || op == band || op == bxor || op == mswap;
  const bool orders = op == min || op == max || (op >= cswap_le && op <= cswap_gt);
  return with_type(type,
                   [&]<class T>(T) { return (!bitwise || is_whole<T>)&&(!orders || !is_complex<T>); }) != 0;
}

void AtomicModel::fill_target(Bytes target) const {
  each_element(*this, target.size(), [&](std::size_t at, const auto& inputs) {
    store_value(target[at], inputs.target);
    return 0U;
  });
}

void AtomicModel::fill_origin(Bytes operand, Bytes compare, Bytes result) const {
  each_element(*this, operand.size(), [&]<class T>(std::size_t at, const AtomicInputs<T>& inputs) {
    store_value(operand[at], inputs.operand);
    store_value(compare[at], inputs.compare);
    store_value(result[at], inputs.target == T(1) ? T(2) : T(1));
    return 0U;
  });
}

std::uint64_t AtomicModel::wrong_targets(Bytes target) const {
  return each_element(*this, target.size(), [&](std::size_t at, const auto& inputs) {
    return differs(target[at], apply_atomic(kind.op, inputs.target, inputs.operand, inputs.compare));
  });
}

std::uint64_t AtomicModel::wrong_results(Bytes result) const {
  if (kind.form == transport::AtomicForm::base) return 0;
  return each_element(*this, result.size(),
                      [&](std::size_t at, const auto& inputs) { return differs(result[at], inputs.target); });
}

}  // namespace fabmark::bench
