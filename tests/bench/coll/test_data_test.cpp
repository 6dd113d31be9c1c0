#include "bench/coll/test_data.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "compute/cpu/kernel.hpp"
#include "compute/elements.hpp"
#include "util/names.hpp"

namespace fabmark {
namespace {

using namespace compute;
using namespace bench;

constexpr std::size_t length = 3 * TestData::period + 5;

std::vector<std::byte> filled(const TestData& data, std::uint64_t iteration, std::size_t count = length) {
  std::vector<std::byte> elements(count * size_of(data.type()));
  data.fill(elements.data(), count, iteration);
  return elements;
}

TEST(TestData, DiffersByRankIndexAndIteration) {
  const TestData data = TestData::addends(DataType::bf16, 1);
  std::vector<std::byte> elements = filled(data, 7);
  EXPECT_EQ(data.count_wrong(elements.data(), length, 7), 0);
  EXPECT_GT(data.count_wrong(elements.data(), length, 8), length * 9 / 10);
  EXPECT_GT(data.shifted(1).count_wrong(elements.data(), length, 7), length * 9 / 10);
  EXPECT_GT(data.count_wrong(elements.data() + 2 * TestData::period, length / 2, 7), length * 4 / 10);
}

TEST(TestData, OneBitIsOneWrongElementAndPoisonIsNeverRight) {
  for (const DataType type : arithmetic_types) {
    const TestData data = TestData::operands(type, ReduceOp::prod, 4);
    std::vector<std::byte> elements = filled(data, 1);
    elements[elements.size() - size_of(type)] ^= std::byte{1};
    EXPECT_EQ(data.count_wrong(elements.data(), length, 1), 1);
    std::fill(elements.begin(), elements.end(), poison);
    EXPECT_EQ(data.count_wrong(elements.data(), length, 1), length);
  }
}

TEST(TestData, ReducesExactlyInShortTypesOverThousandsOfRanks) {
  for (const DataType type : {DataType::bf16, DataType::fp16}) {
    for (const ReduceOp op : all_of_enum<ReduceOp>()) {
      for (const int ranks : {1, 5, 65, 300, 5000}) {
        const TestData operands = TestData::operands(type, op, ranks);
        std::vector<std::byte> total = filled(operands.shifted(ranks - 1), 0, 500);
        std::byte* target = total.data();
        for (int rank = ranks - 2; rank >= 0; --rank) {
          Kernel::reduce(type,
                         op)({target, filled(operands.shifted(rank), 0, 500).data(), {&target, 1}, 500});
        }
        if (op == ReduceOp::avg) Kernel::divide(type, ranks)({target, nullptr, {&target, 1}, 500});
        EXPECT_EQ(operands.reduced(op, ranks).count_wrong(target, 500, 0), 0)
            << name_of(type) << name_of(op) << ranks;
        EXPECT_TRUE(std::isfinite(load_element(type, target, 0)));
      }
    }
  }
}

}  // namespace
}  // namespace fabmark
