#include "compute/cpu/dispatch.hpp"

#include <array>
#include <cstring>

#include "compute/cpu/scalar.hpp"
#include "util/names.hpp"

// Before AVX2 there is no fp16 conversion, and Highway's stand-in does not round. The kernels need the
// length of a vector when they are compiled, which SVE does not give; every SVE machine has NEON.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/dispatch.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "compute/cpu/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fabmark::compute::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

constexpr bool has_vectors = true;

struct Bytes {
  const std::byte* source;
  HWY_INLINE Vector<std::uint8_t> operator()(std::size_t i) const {
    return load_bytes(Full<std::uint8_t>(), source + i);
  }
};

struct ByteSums {
  Bytes left;
  Bytes right;
  HWY_INLINE Vector<std::uint8_t> operator()(std::size_t i) const { return Add(left(i), right(i)); }
};

/// Stores as many elements as fill whole vectors, and returns their number.
template <std::size_t ElementSize, class Source>
HWY_INLINE std::size_t store_vectors(Source source, std::byte* first, std::byte* second, std::size_t count,
                                     Streamed streamed) {
  const Full<std::uint8_t> d;
  constexpr std::size_t step = lanes<std::uint8_t> / ElementSize;
  const std::size_t end = count / step * step;
  auto* const one = reinterpret_cast<std::uint8_t*>(first);
  auto* const two = reinterpret_cast<std::uint8_t*>(second);
  if (streamed == Streamed::second) {
    for (std::size_t i = 0; i < end; i += step) {
      const auto v = source(i);
      StoreU(v, d, one + i * ElementSize);
      Stream(v, d, two + i * ElementSize);
    }
  } else if (streamed == Streamed::all) {
    for (std::size_t i = 0; i < end; i += step) {
      const auto v = source(i);
      Stream(v, d, one + i * ElementSize);
      if (two != nullptr) Stream(v, d, two + i * ElementSize);
    }
  } else if (two == nullptr) {
    for (std::size_t i = 0; i < end; i += step) StoreU(source(i), d, one + i * ElementSize);
  } else {
    for (std::size_t i = 0; i < end; i += step) {
      const auto v = source(i);
      StoreU(v, d, one + i * ElementSize);
      StoreU(v, d, two + i * ElementSize);
    }
  }
  return end;
}

#else

constexpr bool has_vectors = false;

struct Bytes {
  const std::byte* source;
};

struct ByteSums {
  Bytes left;
  Bytes right;
};

template <ElementOp Op, class From, class To>
struct Results {
  const std::byte* left;
  const std::byte* right;
};

template <std::size_t ElementSize, class Source>
std::size_t store_vectors(Source, std::byte*, std::byte*, std::size_t, Streamed) {
  return 0;
}

template <ElementOp Op, class From, std::size_t Vectors>
std::size_t fold_vectors(std::span<const std::byte* const>, std::size_t, std::byte*, std::size_t) {
  return 0;
}

#endif

template <std::size_t ElementSize>
void copy_elements(const std::byte* left, const std::byte* /*right*/, std::byte* first, std::byte* second,
                   std::size_t count, Streamed streamed) {
  const std::size_t bytes = count * ElementSize;
  // For one ordinary target the C library is hard to beat.
  const bool plain = second == nullptr && streamed == Streamed::none;
  const std::size_t done = plain ? 0 : store_vectors<1>(Bytes{left}, first, second, bytes, streamed);
  if (done == bytes) return;
  if (second != nullptr) std::memmove(second + done, left + done, bytes - done);
  std::memmove(first + done, left + done, bytes - done);
}

void add_bytes_of_words(const std::byte* left, const std::byte* right, std::byte* first, std::byte* second,
                        std::size_t count, Streamed streamed) {
  const std::size_t bytes = count * sizeof(std::int32_t);
  for (std::size_t i = store_vectors<1>(ByteSums{{left}, {right}}, first, second, bytes, streamed); i < bytes;
       ++i) {
    first[i] = static_cast<std::byte>(std::to_integer<int>(left[i]) + std::to_integer<int>(right[i]));
    if (second != nullptr) second[i] = first[i];
  }
}

/// Runs `whole` on copies of the elements from `begin` to `end`, which are less than a vector.
template <std::size_t FromSize, std::size_t ToSize>
HWY_NOINLINE void padded_tail(KernelFunction whole, const std::byte* left, const std::byte* right,
                              std::byte* first, std::byte* second, std::size_t begin, std::size_t end) {
  constexpr std::size_t count = HWY_MAX_BYTES / ToSize;
  std::array<std::byte, count * FromSize> a{};
  std::array<std::byte, count * FromSize> b{};
  std::array<std::byte, count * ToSize> results;
  std::memcpy(a.data(), left + begin * FromSize, (end - begin) * FromSize);
  std::memcpy(b.data(), right + begin * FromSize, (end - begin) * FromSize);
  whole(a.data(), b.data(), results.data(), nullptr, count, Streamed::none);
  std::memcpy(first + begin * ToSize, results.data(), (end - begin) * ToSize);
  if (second != nullptr) std::memcpy(second + begin * ToSize, results.data(), (end - begin) * ToSize);
}

template <ElementOp Op, class From, class To>
void compute_elements(const std::byte* left, const std::byte* right, std::byte* first, std::byte* second,
                      std::size_t count, Streamed streamed) {
  const std::size_t done =
      store_vectors<sizeof(To)>(Results<Op, From, To>{left, right}, first, second, count, streamed);
  if (done == count) return;
  // Converting a 16-bit element alone takes about as long as padding the tail to a vector.
  if constexpr (has_vectors && (sizeof(From) == 2 || sizeof(To) == 2)) {
    const std::byte* other = Op == ElementOp::cast ? left : right;
    padded_tail<sizeof(From), sizeof(To)>(compute_elements<Op, From, To>, left, other, first, second, done,
                                          count);
  } else {
    scalar::compute_elements<Op, From, To>(left, right, first, second, done, count);
  }
}

template <class From, class To>
KernelFunction function_between(ElementOp operation) {
  using enum ElementOp;
  if (operation == sum) return compute_elements<sum, From, To>;
  if constexpr (std::is_same_v<From, To>) {
    if (operation == prod) return compute_elements<prod, From, To>;
    if (operation == min) return compute_elements<min, From, To>;
    if (operation == max) return compute_elements<max, From, To>;
    return copy_elements<sizeof(To)>;
  } else {
    return compute_elements<cast, From, To>;
  }
}

KernelFunction find_function(ElementOp operation, DataType from, DataType to) {
  return with_element_type(from, [&]<class From>(From) {
    return with_element_type(to, [&]<class To>(To) { return function_between<From, To>(operation); });
  });
}

template <ElementOp Op, class From>
void fold_elements(std::span<const std::byte* const> terms, std::size_t first, std::byte* results,
                   std::size_t count) {
  constexpr std::size_t size = sizeof(scalar::Accumulator<From>);
  std::size_t done = fold_vectors<Op, From, 4>(terms, first, results, count);
  done += fold_vectors<Op, From, 1>(terms, first + done, results + done * size, count - done);
  scalar::fold_elements<Op, From>(terms, first + done, results + done * size, count - done);
}

FoldFunction find_fold(ElementOp operation, DataType type) {
  return with_element_type(type, [operation]<class From>(From) -> FoldFunction {
    using enum ElementOp;
    if (operation == prod) return fold_elements<prod, From>;
    if (operation == min) return fold_elements<min, From>;
    return operation == max ? fold_elements<max, From> : fold_elements<sum, From>;
  });
}

void fold_bytes_of_words(std::span<const std::byte* const> terms, std::size_t first, std::byte* results,
                         std::size_t count) {
  fold_elements<ElementOp::sum, std::uint8_t>(terms, first * sizeof(std::int32_t), results,
                                              count * sizeof(std::int32_t));
}

FoldFunction find_byte_fold() { return fold_bytes_of_words; }

KernelFunction find_byte_copy() { return copy_elements<1>; }
KernelFunction find_byte_sum() { return add_bytes_of_words; }

std::uint8_t xor_bytes(const std::byte* bytes, std::size_t count) {
  const hwy::HWY_NAMESPACE::ScalableTag<std::uint8_t> d;
  constexpr std::size_t step = MaxLanes(decltype(d)());
  const auto* first = reinterpret_cast<const std::uint8_t*>(bytes);
  auto even = Zero(d);
  auto odd = Zero(d);
  std::size_t i = 0;
  for (; i + 2 * step <= count; i += 2 * step) {
    even = Xor(even, LoadU(d, first + i));
    odd = Xor(odd, LoadU(d, first + i + step));
  }
  std::array<std::uint8_t, step> parts{};
  StoreU(Xor(even, odd), d, parts.data());
  std::uint8_t all = 0;
  for (const std::uint8_t part : parts) all ^= part;
  for (; i < count; ++i) all ^= first[i];
  return all;
}

}  // namespace fabmark::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fabmark::compute {

HWY_EXPORT(find_function);
HWY_EXPORT(find_byte_copy);
HWY_EXPORT(find_byte_sum);
HWY_EXPORT(find_fold);
HWY_EXPORT(find_byte_fold);
HWY_EXPORT(xor_bytes);

KernelFunction choose_function(ElementOp operation, DataType from, DataType to) {
  if (operation == ElementOp::cast && from == to && size_of(from) == 1) return choose_byte_copy();
  require_arithmetic(from);
  require_arithmetic(to);
  return HWY_DYNAMIC_DISPATCH(find_function)(operation, from, to);
}

KernelFunction choose_byte_copy() { return HWY_DYNAMIC_DISPATCH(find_byte_copy)(); }

KernelFunction choose_byte_sum() { return HWY_DYNAMIC_DISPATCH(find_byte_sum)(); }

FoldFunction choose_fold(ElementOp operation, DataType type) {
  return HWY_DYNAMIC_DISPATCH(find_fold)(operation, type);
}

FoldFunction choose_byte_fold() { return HWY_DYNAMIC_DISPATCH(find_byte_fold)(); }

std::uint8_t read_all(std::span<const std::byte> bytes) {
  return HWY_DYNAMIC_DISPATCH(xor_bytes)(bytes.data(), bytes.size());
}

void fence_streaming_stores() { hwy::FlushStream(); }

}  // namespace fabmark::compute
#endif
