#include "compute/cpu/kernel.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstring>
#include <random>
#include <vector>

#include "compute/cpu/reference.hpp"
#include "compute/elements.hpp"
#include "util/memory.hpp"
#include "util/names.hpp"

namespace fabmark {
namespace {

using namespace compute;

using reference::Bits;
using Bytes = std::vector<std::byte>;
using enum DataType;

/// Runs `body` once with each instruction set that the CPU has.
template <class Body>
void on_every_target(Body body) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

struct Case {
  std::optional<ReduceOp> op;
  DataType from;
  DataType to;

  Kernel kernel() const {
    if (!op) return Kernel::cast(from, to);
    return from == to ? Kernel::reduce(from, *op) : Kernel::add(from, to);
  }
  std::string name() const {
    return fmt::format("{} {} to {}", op ? name_of(*op) : "cast", name_of(from), name_of(to));
  }
};

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const DataType from : arithmetic_types) {
    for (const DataType to : arithmetic_types) {
      cases.push_back({std::nullopt, from, to});
      for (const ReduceOp op : all_of_enum<ReduceOp>()) {
        if (op == ReduceOp::sum || (from == to && op != ReduceOp::avg)) cases.push_back({op, from, to});
      }
    }
  }
  return cases;
}

/// Zeros, subnormals, infinities, NaNs, the limits of every type, and ties of every type with their
/// neighbours.
std::vector<Bits> edge_values(DataType type) {
  using namespace reference;
  std::vector<Bits> values{
      0, 1, 3, sign_bit(type) - 1, infinity(type) - 1, infinity(type), infinity(type) + 1};
  for (const Real value :
       {0.5L, 1.0L, 2.5L, 257.0L, 259.0L, 2049.0L, 65504.0L, 65520.0L, 0x1p24L + 1, 0x1p31L, 0x1p53L + 1,
        0x1p63L, 0x1p-25L, 0x3p-25L, 0x1p-134L, 0x1p-150L, 0x1.FFp127L}) {
    const Bits bits = nearest(type, value);
    values.insert(values.end(), {bits, (bits + 1) & all_ones(type)});
  }
  for (std::size_t i = values.size(); i-- > 0;) {
    values.push_back((is_integer(type) ? ~values[i] : values[i] ^ sign_bit(type)) & all_ones(type));
  }
  return values;
}

/// Operands and the results that the reference gives for them.
struct Sample {
  explicit Sample(const Case& tested) : of(tested) {}

  void add(Bits a, Bits b) {
    append(left, a, of.from);
    append(right, b, of.from);
    append(expected, reference::result(of.op, of.from, of.to, a, b), of.to);
    ++count;
  }

  /// Half are any bits at all, and half are of like size, so that their sums round.
  void add_random(std::size_t more, std::mt19937_64& random) {
    std::uniform_real_distribution<double> moderate(-3000, 3000);
    const auto next = [&](bool any) {
      return any ? random() & reference::all_ones(of.from) : reference::nearest(of.from, moderate(random));
    };
    for (std::size_t i = 0; i < more; ++i) add(next(i % 2 == 0), next(i % 2 == 0));
  }

  static void append(Bytes& bytes, Bits bits, DataType type) {
    bytes.resize(bytes.size() + size_of(type));
    std::memcpy(&bytes[bytes.size() - size_of(type)], &bits, size_of(type));
  }

  static Bits bits_at(const std::byte* base, std::size_t index, DataType type) {
    Bits bits = 0;
    std::memcpy(&bits, base + index * size_of(type), size_of(type));
    return bits;
  }

  ::testing::AssertionResult matches(const std::byte* actual, std::size_t length) const {
    if (length == 0 || std::memcmp(actual, expected.data(), length * size_of(of.to)) == 0) {
      return ::testing::AssertionSuccess();
    }
    std::size_t i = 0;
    while (bits_at(actual, i, of.to) == bits_at(expected.data(), i, of.to)) ++i;
    return ::testing::AssertionFailure()
           << fmt::format("{}, element {} of {}: {:#x} and {:#x} gave {:#x}, not {:#x}", of.name(), i, length,
                          bits_at(left.data(), i, of.from), bits_at(right.data(), i, of.from),
                          bits_at(actual, i, of.to), bits_at(expected.data(), i, of.to));
  }

  void check_on_every_target() const {
    on_every_target([&] {
      Bytes actual(expected.size());
      of.kernel()({left.data(), right.data(), std::array{actual.data()}, count});
      EXPECT_TRUE(matches(actual.data(), count));
    });
  }

  Case of;
  Bytes left, right, expected;
  std::size_t count = 0;
};

/// Bytes at a chosen distance from the start of a cache line, between guards.
class Guarded {
 public:
  Guarded(std::size_t bytes, std::size_t offset) : storage_(bytes + 4 * cache_line, guard), bytes_(bytes) {
    start_ = cache_line + (offset - reinterpret_cast<std::uintptr_t>(storage_.data())) % cache_line;
  }

  std::byte* data() { return storage_.data() + start_; }
  std::byte* holding(const Bytes& source) { return std::copy_n(source.data(), bytes_, data()) - bytes_; }

  bool guards_are_whole() {
    const Bytes guards(cache_line, guard);
    return std::memcmp(data() - cache_line, guards.data(), cache_line) == 0 &&
           std::memcmp(data() + bytes_, guards.data(), cache_line) == 0;
  }

 private:
  static constexpr std::byte guard{0xA5};
  Bytes storage_;
  std::size_t bytes_;
  std::size_t start_;
};

/// One call with a random number of targets, alignments, streaming, threads and aliasing.
void check_random_call(const Sample& sample, std::size_t count, std::mt19937_64& random) {
  const std::size_t from_size = size_of(sample.of.from);
  const std::size_t to_size = size_of(sample.of.to);
  const std::size_t common_offset = random() % 8 * to_size;
  const bool alike = random() % 2 == 0;
  Guarded left(count * from_size, alike ? common_offset : random());
  Guarded right(count * from_size, random());
  std::vector<Guarded> buffers;
  for (std::size_t n = 1 + random() % 4; n > 0; --n) {
    buffers.emplace_back(count * to_size, alike ? common_offset : random());
  }
  std::vector<std::byte*> targets;
  targets.reserve(buffers.size());
  for (Guarded& buffer : buffers) targets.push_back(buffer.data());
  if (from_size == to_size && random() % 2 == 0) {
    targets[random() % targets.size()] = random() % 2 == 0 ? left.data() : right.data();
  }

  const Operands operands{left.holding(sample.left),
                          sample.of.op ? right.holding(sample.right) : nullptr,
                          targets,
                          count,
                          random() % 2 == 0,
                          random() % 2 == 0};
  sample.of.kernel()(operands, {.count = random() % 8 == 0 ? 3 : 1, .threshold = 0});

  for (const std::byte* target : targets) ASSERT_TRUE(sample.matches(target, count));
  for (Guarded& buffer : buffers) ASSERT_TRUE(buffer.guards_are_whole()) << sample.of.name();
  ASSERT_TRUE(left.guards_are_whole() && right.guards_are_whole()) << sample.of.name();
}

TEST(Kernel, EveryPairOfEdgeValuesMatchesTheReference) {
  std::mt19937_64 random(1);
  for (const Case& tested : all_cases()) {
    Sample sample(tested);
    const std::vector<Bits> values = edge_values(tested.from);
    for (const Bits a : values) {
      for (const Bits b : tested.op ? values : std::vector<Bits>{0}) sample.add(a, b);
    }
    sample.add_random(2000, random);
    sample.check_on_every_target();
  }
}

TEST(Kernel, EveryShortFloatConvertsLikeTheReference) {
  for (const Case& tested : {Case{{}, fp16, bf16}, Case{{}, bf16, fp16}, Case{{}, fp16, fp32}}) {
    Sample sample(tested);
    for (Bits bits = 0; bits <= 0xFFFF; ++bits) sample.add(bits, 0);
    sample.check_on_every_target();
  }
}

TEST(Kernel, AnyLengthAlignmentAndAliasing) {
  std::mt19937_64 random(2);
  for (const Case& tested : all_cases()) {
    Sample sample(tested);
    sample.add_random(2500, random);
    on_every_target([&] {
      for (std::size_t count = 0; count <= 66; ++count) check_random_call(sample, count, random);
      for (int i = 0; i < 12; ++i) check_random_call(sample, random() % sample.count, random);
    });
  }
}

/// The tests above hold the kernels of two operands to the reference.
TEST(Kernel, AFoldIsAChainOfOperationsInFp32OrWiderAndOneRounding) {
  std::mt19937_64 random(4);
  for (const Case& tested : all_cases()) {
    const DataType chained = size_of(tested.from) == 2 ? fp32 : tested.from;
    if (!tested.op || (tested.to != chained && (chained != fp32 || size_of(tested.to) != 2))) continue;
    for (const std::size_t count : {0, 1, 9, 77, 2500}) {
      std::vector<Bytes> terms(3 + random() % (most_terms - 2));
      Bytes chain(count * size_of(chained));
      Bytes next = chain;
      for (Bytes& term : terms) {
        Sample sample(tested);
        sample.add_random(count, random);
        term = sample.left;
        Kernel::cast(tested.from, chained)(
            {term.data(), nullptr, std::array{(&term == terms.data() ? chain : next).data()}, count});
        if (&term != terms.data())
          Kernel::reduce(chained, *tested.op)({chain.data(), next.data(), std::array{chain.data()}, count});
      }
      Bytes expected(count * size_of(tested.to));
      Kernel::cast(chained, tested.to)({chain.data(), nullptr, std::array{expected.data()}, count});

      std::vector<std::byte*> further;
      for (std::size_t i = 2; i < terms.size(); ++i) further.push_back(terms[i].data());
      on_every_target([&] {
        std::vector<Bytes> results(1 + random() % 3, Bytes(expected.size()));
        std::vector<std::byte*> targets(results.size());
        std::ranges::transform(results, targets.begin(), [](Bytes& result) { return result.data(); });
        Kernel::fold(tested.from, tested.to, *tested.op)(
            {terms[0].data(), terms[1].data(), targets, count, random() % 2 == 0, false, further},
            {.count = random() % 4 == 0 ? 3 : 1, .threshold = 0});
        for (const Bytes& result : results)
          EXPECT_TRUE(result == expected) << tested.name() << " of " << count;
      });
    }
  }
}

TEST(Kernel, AFoldOfBytesWrapsEachOfThem) {
  on_every_target([] {
    Bytes term(99 * sizeof(std::int32_t), std::byte{100});
    Bytes sums(term.size());
    Kernel::fold_bytes()(
        {term.data(), term.data(), std::array{sums.data()}, 99, false, false, std::array{term.data()}});
    EXPECT_TRUE(sums == Bytes(sums.size(), std::byte{300 - 256}));
  });
}

TEST(ReadAll, LoadsEachByteOnceAndNoOther) {
  on_every_target([] {
    for (const std::size_t count : {0, 1, 127, 128, 300}) {
      for (std::size_t marked = 0; marked < count + 2; ++marked) {
        std::vector<std::byte> bytes(count + 2);
        bytes[marked] = std::byte{7};
        EXPECT_EQ(read_all(std::span(bytes).subspan(1, count)), marked >= 1 && marked <= count ? 7 : 0);
      }
    }
  });
}

TEST(Kernel, StoresToHundredsOfTargets) {
  std::mt19937_64 random(3);
  Sample sample({ReduceOp::sum, fp32, bf16});
  sample.add_random(5000, random);
  for (const bool streaming : {false, true}) {
    std::vector<Guarded> buffers;
    std::vector<std::byte*> targets(300);
    for (auto& target : targets) target = buffers.emplace_back(sample.expected.size(), random()).data();
    sample.of.kernel()({sample.left.data(), sample.right.data(), targets, sample.count, streaming});
    for (Guarded& buffer : buffers) {
      ASSERT_TRUE(sample.matches(buffer.data(), sample.count) && buffer.guards_are_whole());
    }
  }
}

double sum_of(double a, double b, DataType from, DataType to) {
  constexpr std::size_t count = 64;
  Bytes left(count * 8), right(count * 8), sums(count * 8);
  store_element(from, left.data(), 0, a);
  store_element(from, right.data(), 0, b);
  Kernel::add(from, to)({left.data(), right.data(), std::array{sums.data()}, count});
  return load_element(to, sums.data(), 0);
}

TEST(Kernel, DividesInPlaceAndToOtherTargetsInEveryType) {
  constexpr std::size_t count = 5003;
  const auto dividend = [](std::size_t i) { return static_cast<double>(i % 401) - 200; };
  for (const DataType type : arithmetic_types) {
    std::vector<std::byte> data(count * size_of(type));
    std::vector<std::byte> copy(data.size());
    std::vector<std::byte> expected(data.size());
    const bool whole = type == DataType::int32 || type == DataType::int64;
    for (std::size_t i = 0; i < count; ++i) {
      store_element(type, data.data(), i, dividend(i));
      store_element(type, expected.data(), i, whole ? std::trunc(dividend(i) / 7) : dividend(i) / 7);
    }
    Kernel::divide(type, 7)({data.data(), nullptr, std::array{data.data(), copy.data()}, count});
    EXPECT_TRUE(data == expected && copy == expected) << name_of(type);
  }
}

TEST(Kernel, KnownAnswers) {
  EXPECT_EQ(sum_of(256, 1, fp32, bf16), 256);
  EXPECT_EQ(sum_of(256, 3, fp32, bf16), 260);
  EXPECT_EQ(sum_of(257, 1e-30, fp32, bf16), 258) << "a sum rounded to fp32 first would give 256";
  EXPECT_EQ(sum_of(2051, -1e-300, fp64, fp16), 2050);
  EXPECT_EQ(sum_of(65504, 65504, fp16, fp32), 131008);
  EXPECT_EQ(sum_of(65504, 16, fp16, fp16), INFINITY);
  EXPECT_EQ(sum_of(2, 0.5, fp32, int32), 2);
  EXPECT_EQ(sum_of(3e9, 0, fp32, int32), INT32_MAX);
  EXPECT_EQ(sum_of(NAN, 1, fp32, int64), 0);
  EXPECT_EQ(sum_of(INT32_MAX, 1, int32, int32), INT32_MIN);
  EXPECT_EQ(sum_of(INT32_MAX, 1, int32, int64), 0x1p31);
}

}  // namespace
}  // namespace fabmark
