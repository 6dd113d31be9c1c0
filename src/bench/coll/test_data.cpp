#include "bench/coll/test_data.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "compute/elements.hpp"
#include "util/units.hpp"

namespace fabmark::bench {
namespace {

/// Every whole number up to this is exact in the type.
std::uint64_t exact_limit(DataType type) {
  if (type == DataType::bf16) return 256;
  if (size_of(type) == 1) return 127;
  return type == DataType::fp16 ? 2048 : 1 << 24;
}

double apply(ReduceOp op, double left, double right) {
  if (op == ReduceOp::sum || op == ReduceOp::avg) return left + right;
  if (op == ReduceOp::prod) return left * right;
  return op == ReduceOp::min ? std::min(left, right) : std::max(left, right);
}

/// As docs/data.md defines an average, before it is rounded to `type`.
double divided(DataType type, double sum, int ranks) {
  if (type == DataType::int32 || type == DataType::int64) return std::trunc(sum / ranks);
  return type == DataType::fp64 ? sum / ranks : static_cast<float>(sum / ranks);
}

}  // namespace

TestData::TestData(DataType type, const std::vector<double>& values) : type_(type) {
  std::vector<std::byte> cycle(2 * period * size_of(type));
  for (std::size_t i = 0; i < 2 * period; ++i)
    compute::store_element(type, cycle.data(), i, values[i % period]);
  cycle_ = std::make_shared<const std::vector<std::byte>>(std::move(cycle));
}

TestData TestData::operands(DataType type, ReduceOp op, int ranks) {
  if (op == ReduceOp::avg) op = ReduceOp::sum;
  // With many ranks a sum or product would not stay exact, so only every `spacing`-th operand changes it.
  const auto count = static_cast<std::uint64_t>(ranks);
  const std::uint64_t limit = exact_limit(type);
  const std::uint64_t most_operands = op == ReduceOp::prod ? 10 : limit / 4;
  const std::uint64_t spacing = divide_up(count, most_operands);
  const std::uint64_t largest = op == ReduceOp::sum ? limit / std::min(count, most_operands + 2) : limit;

  std::mt19937 random(static_cast<std::uint32_t>(op));
  std::vector<double> values(period);
  for (std::size_t i = 0; i < period; ++i) {
    const bool counts = i % spacing == 0 && i + spacing <= period;
    if (op == ReduceOp::prod) {
      values[i] = (counts && random() % 4 != 0 ? 2 : 1) * (random() % 2 == 0 ? 1 : -1);
    } else if (counts || op != ReduceOp::sum) {
      values[i] = static_cast<double>(1 + random() % largest);
    }
  }
  return {type, values};
}

TestData TestData::addends(DataType type, std::uint32_t seed) {
  // Large enough that a cast to 16 bits has to round, and small enough that fp16 does not overflow.
  const std::uint64_t largest = std::min<std::uint64_t>(exact_limit(type) / 2, 30000);
  std::mt19937 random(seed);
  std::vector<double> values(period);
  for (double& value : values) value = static_cast<double>(1 + random() % largest);
  return {type, values};
}

TestData TestData::reduced(ReduceOp op, int ranks) const {
  std::vector<double> operands(period);
  for (std::size_t i = 0; i < period; ++i) operands[i] = value(i);
  std::vector<double> results = operands;
  for (std::size_t rank = 1; rank < static_cast<std::size_t>(ranks); ++rank) {
    for (std::size_t i = 0; i < period; ++i)
      results[i] = apply(op, results[i], operands[(i + rank) % period]);
  }
  for (double& result : results) result = op == ReduceOp::avg ? divided(type_, result, ranks) : result;
  return {type_, results};
}

TestData TestData::plus(const TestData& other, DataType type) const {
  std::vector<double> sums(period);
  for (std::size_t i = 0; i < period; ++i) sums[i] = value(i) + other.value(i);
  return {type, sums};
}

TestData TestData::shifted(std::size_t places) const {
  TestData data = *this;
  data.shift_ = (shift_ + places) % period;
  return data;
}

double TestData::value(std::size_t place) const {
  return compute::load_element(type_, cycle_->data(), place + shift_);
}

const std::byte* TestData::rotation(std::size_t index, std::uint64_t iteration) const {
  const std::uint64_t scattered = index * 0x9e3779b97f4a7c15 >> 40;
  return cycle_->data() + (shift_ + scattered + iteration % period * 1009) % period * size_of(type_);
}

void TestData::fill(std::byte* elements, std::size_t count, std::uint64_t iteration) const {
  const std::size_t size = size_of(type_);
  for (std::size_t first = 0; first < count; first += period) {
    std::memcpy(elements + first * size, rotation(first / period, iteration),
                std::min(period, count - first) * size);
  }
}

std::uint64_t TestData::count_wrong(const std::byte* elements, std::size_t count,
                                    std::uint64_t iteration) const {
  const std::size_t size = size_of(type_);
  std::uint64_t wrong = 0;
  for (std::size_t first = 0; first < count; first += period) {
    const std::byte* actual = elements + first * size;
    const std::byte* expected = rotation(first / period, iteration);
    const std::size_t bytes = std::min(period, count - first) * size;
    if (std::memcmp(actual, expected, bytes) == 0) continue;
    for (std::size_t at = 0; at < bytes; at += size)
      wrong += std::memcmp(actual + at, expected + at, size) != 0 ? 1 : 0;
  }
  return wrong;
}

}  // namespace fabmark::bench
