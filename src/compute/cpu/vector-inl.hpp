// The arithmetic of scalar.hpp, a vector at a time. Highway includes this once for each instruction set.
#if defined(FABMARK_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FABMARK_VECTOR_INL
#undef FABMARK_VECTOR_INL
#else
#define FABMARK_VECTOR_INL
#endif

#include <hwy/highway.h>

#include "compute/cpu/scalar.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
HWY_BEFORE_NAMESPACE();
namespace fabmark::compute::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using std::is_integral_v;
using std::is_same_v;

template <class Lane>
using Full = hn::ScalableTag<Lane>;
template <class Lane>
using Vector = hn::Vec<Full<Lane>>;
template <class Lane>
inline constexpr std::size_t lanes = hn::MaxLanes(Full<Lane>());

template <class Lane, class V>
HWY_INLINE Vector<Lane> as(V v) {
  return BitCast(Full<Lane>(), v);
}

template <class D>
HWY_INLINE hn::Vec<D> load_bytes(D d, const std::byte* address) {
  return BitCast(d,
                 LoadU(hn::Repartition<std::uint8_t, D>(), reinterpret_cast<const std::uint8_t*>(address)));
}

/// As many `From` as `d` has lanes, widened.
template <class From, class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* address) {
  using Lane = hn::TFromD<D>;
  if constexpr (is_same_v<From, Lane>) {
    return load_bytes(d, address);
  } else if constexpr (sizeof(From) == 2 && sizeof(Lane) == 8) {
    return PromoteTo(d, load<From>(hn::Rebind<float, D>(), address));
  } else if constexpr (sizeof(From) == 2) {
    using Short = std::conditional_t<is_same_v<From, Float16>, hwy::float16_t, hwy::bfloat16_t>;
    return PromoteTo(d, load_bytes(hn::Rebind<Short, D>(), address));
  } else {
    return PromoteTo(d, load_bytes(hn::Rebind<From, D>(), address));
  }
}

/// Sets every bit of the lanes in which `v` is NaN.
template <class Result, class V>
HWY_INLINE Result mark_nans(Result result, V v) {
  return Or(result, BitCast(hn::DFromV<Result>(), VecFromMask(hn::DFromV<V>(), IsNaN(v))));
}

template <class V>
HWY_INLINE V sum_to_odd(V a, V b) {
  const hn::DFromV<V> d;
  const hn::RebindToSigned<decltype(d)> whole;
  const auto swapped = Lt(Abs(a), Abs(b));
  const V sum = Add(a, b);
  const V error = Sub(IfThenElse(swapped, a, b), Sub(sum, IfThenElse(swapped, b, a)));
  const auto toward_zero = Add(BitCast(whole, sum), BroadcastSignBit(BitCast(whole, Xor(sum, error))));
  return IfThenElse(Gt(Abs(error), Zero(d)), BitCast(d, Or(toward_zero, Set(whole, 1))), sum);
}

template <ElementOp Op, class V>
HWY_INLINE V combine(V a, V b) {
  if constexpr (Op == ElementOp::sum) {
    return Add(a, b);
  } else if constexpr (Op == ElementOp::prod) {
    return Mul(a, b);
  } else if constexpr (is_integral_v<hn::TFromV<V>>) {
    return Op == ElementOp::min ? Min(a, b) : Max(a, b);
  } else {
    // Instruction sets differ on which zero they return and on NaN. Taking both orders settles the zeros.
    const V extreme = Op == ElementOp::min ? Or(Min(a, b), Min(b, a)) : And(Max(a, b), Max(b, a));
    return mark_nans(mark_nans(extreme, a), b);
  }
}

/// The upper half of each lane is the bf16 nearest to `v`. Highway's own conversion truncates.
HWY_INLINE Vector<std::uint32_t> round_to_bf16(Vector<float> v) {
  const Full<std::uint32_t> d;
  const auto odd = And(hn::ShiftRight<16>(as<std::uint32_t>(v)), Set(d, 1));
  return mark_nans(Add(Add(as<std::uint32_t>(v), Set(d, 0x7FFF)), odd), v);
}

/// Cuts `v` to 13 bits, the last of them set if any were lost, so that the way to a 16-bit type through fp32
/// rounds only once.
HWY_INLINE Vector<double> cut_to_odd(Vector<double> v) {
  const auto lost = Set(Full<std::uint64_t>(), (std::uint64_t{1} << 40) - 1);
  const auto bits = as<std::uint64_t>(v);
  return as<double>(AndNot(lost, Or(bits, Add(And(bits, lost), lost))));
}

/// As a FoldFunction, for as many elements as fill `Vectors` vectors at a time. Returns their number. Several
/// vectors at once hide the latency of each one's chain of operations.
template <ElementOp Op, class From, std::size_t Vectors>
HWY_INLINE std::size_t fold_vectors(std::span<const std::byte* const> terms, std::size_t first,
                                    std::byte* results, std::size_t count) {
  using Lane = scalar::Accumulator<From>;
  constexpr std::size_t step = Vectors * lanes<Lane>;
  const std::size_t end = count / step * step;
  for (std::size_t i = 0; i < end; i += step) {
    const auto vector_of = [&](const std::byte* term, std::size_t v) HWY_ATTR {
      return load<From>(Full<Lane>(), term + (first + i + v * lanes<Lane>)*sizeof(From));
    };
    Vector<Lane>
        folded[Vectors];  // NOLINT(*-avoid-c-arrays): a vector's attributes do not survive in a template
    for (std::size_t v = 0; v < Vectors; ++v) folded[v] = vector_of(terms[0], v);
    for (const std::byte* term : terms.subspan(1)) {
      for (std::size_t v = 0; v < Vectors; ++v) folded[v] = combine<Op>(folded[v], vector_of(term, v));
    }
    for (std::size_t v = 0; v < Vectors; ++v) {
      if constexpr (!is_integral_v<Lane>) folded[v] = mark_nans(folded[v], folded[v]);
      StoreU(as<std::uint8_t>(folded[v]), Full<std::uint8_t>(),
             reinterpret_cast<std::uint8_t*>(results) + (i + v * lanes<Lane>)*sizeof(Lane));
    }
  }
  return end;
}

/// Makes whole vectors of `To` from two arrays of `From`.
template <ElementOp Op, class From, class To>
struct Results {
  const std::byte* left;
  const std::byte* right;

  /// The results from element `i` on, as bytes.
  HWY_INLINE Vector<std::uint8_t> operator()(std::size_t i) const {
    if constexpr (is_integral_v<To>) {
      return as<std::uint8_t>(integers(i));
    } else if constexpr (sizeof(To) == 2) {
      return as<std::uint8_t>(short_floats(i));
    } else if constexpr (sizeof(To) == 4) {
      const auto v = floats(i);
      return as<std::uint8_t>(mark_nans(v, v));
    } else {
      const auto v = doubles(i);
      return as<std::uint8_t>(mark_nans(v, v));
    }
  }

 private:
  template <class Lane>
  HWY_INLINE Vector<Lane> formed_in(std::size_t i) const {
    const auto a = load<From>(Full<Lane>(), left + i * sizeof(From));
    if constexpr (Op == ElementOp::cast) {
      return a;
    } else if constexpr (Op == ElementOp::sum && scalar::rounds_twice<From, To>) {
      return sum_to_odd(a, load<From>(Full<Lane>(), right + i * sizeof(From)));
    } else {
      return combine<Op>(a, load<From>(Full<Lane>(), right + i * sizeof(From)));
    }
  }

  HWY_INLINE Vector<double> doubles(std::size_t i) const {
    if constexpr (is_same_v<From, std::int64_t>) {
      return ConvertTo(Full<double>(), formed_in<std::int64_t>(i));
    } else {
      return formed_in<double>(i);
    }
  }

  HWY_INLINE Vector<double> whole_doubles(std::size_t i) const {
    const auto v = doubles(i);
    return IfThenZeroElse(IsNaN(v), Round(v));
  }

  template <class Lane>
  static HWY_INLINE Vector<Lane> narrow(Vector<double> low, Vector<double> high) {
    const hn::Half<Full<Lane>> half;
    return Combine(Full<Lane>(), DemoteTo(half, high), DemoteTo(half, low));
  }

  HWY_INLINE Vector<float> floats(std::size_t i) const {
    if constexpr (sizeof(From) == 2 || is_same_v<From, float>) {
      return formed_in<float>(i);
    } else if constexpr (sizeof(To) == 2) {
      return narrow<float>(cut_to_odd(doubles(i)), cut_to_odd(doubles(i + lanes<double>)));
    } else {
      return narrow<float>(doubles(i), doubles(i + lanes<double>));
    }
  }

  HWY_INLINE auto integers(std::size_t i) const {
    if constexpr (!is_integral_v<From> && sizeof(To) == 8) {
      return ConvertTo(Full<To>(), whole_doubles(i));
    } else if constexpr (!is_integral_v<From>) {
      return narrow<To>(whole_doubles(i), whole_doubles(i + lanes<double>));
    } else if constexpr (sizeof(From) > sizeof(To)) {
      return ConcatEven(Full<To>(), as<To>(formed_in<From>(i + lanes<From>)), as<To>(formed_in<From>(i)));
    } else {
      return formed_in<To>(i);
    }
  }

  HWY_INLINE Vector<std::uint16_t> short_floats(std::size_t i) const {
    const Full<std::uint16_t> d;
    if constexpr (is_same_v<From, BFloat16> && is_same_v<To, BFloat16>) {
      return bf16_in_place(i);
    } else if constexpr (is_same_v<To, BFloat16>) {
      return ConcatOdd(d, as<std::uint16_t>(round_to_bf16(floats(i + lanes<float>))),
                       as<std::uint16_t>(round_to_bf16(floats(i))));
    } else {
      const hn::Rebind<hwy::float16_t, Full<float>> fp16;
      const hn::Half<decltype(d)> half;
      const auto bits = Combine(d, BitCast(half, DemoteTo(fp16, floats(i + lanes<float>))),
                                BitCast(half, DemoteTo(fp16, floats(i))));
      const Full<std::int16_t> whole;
      const auto nan = Gt(And(as<std::int16_t>(bits), Set(whole, 0x7FFF)), Set(whole, 0x7C00));
      return Or(bits, as<std::uint16_t>(VecFromMask(whole, nan)));
    }
  }

  /// Even and odd elements become fp32 by a shift and a mask, so nothing moves between lanes.
  HWY_INLINE Vector<std::uint16_t> bf16_in_place(std::size_t i) const {
    const Full<std::uint32_t> d;
    const auto a = load_bytes(d, left + i * sizeof(From));
    const auto b = load_bytes(d, right + i * sizeof(From));
    const auto upper = Set(d, 0xFFFF0000);
    const auto even = combine<Op>(as<float>(hn::ShiftLeft<16>(a)), as<float>(hn::ShiftLeft<16>(b)));
    const auto odd = combine<Op>(as<float>(And(a, upper)), as<float>(And(b, upper)));
    return OddEven(as<std::uint16_t>(round_to_bf16(odd)),
                   as<std::uint16_t>(hn::ShiftRight<16>(round_to_bf16(even))));
  }
};

}  // namespace fabmark::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
