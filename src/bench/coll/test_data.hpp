#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "fabmark/types.hpp"

namespace fabmark::bench {

/// Data that differs by rank, index and iteration, whose results are exact and can be checked at memcmp's
/// speed.
///
/// It is a cycle of `period` random whole numbers. Every `period` elements of a buffer are a rotation of the
/// cycle, by an amount that depends on their position and the iteration, plus r on rank r. So a collective's
/// result is a rotated cycle too, and is computed serially once.
class TestData {
 public:
  static constexpr std::size_t period = 4093;

  /// Operands whose reduction over `ranks` is exact in `type`, in any order.
  static TestData operands(DataType type, ReduceOp op, int ranks);

  /// Values of which any two add exactly in `type`. Each seed gives others.
  static TestData addends(DataType type, std::uint32_t seed);

  /// The result of reducing what ranks 0 to `ranks` - 1 hold.
  TestData reduced(ReduceOp op, int ranks) const;

  /// This plus `other`, rounded to `type`.
  TestData plus(const TestData& other, DataType type) const;

  /// The same cycle from `places` further on.
  TestData shifted(std::size_t places) const;

  DataType type() const { return type_; }

  void fill(std::byte* elements, std::size_t count, std::uint64_t iteration) const;
  std::uint64_t count_wrong(const std::byte* elements, std::size_t count, std::uint64_t iteration) const;

 private:
  TestData(DataType type, const std::vector<double>& values);

  double value(std::size_t place) const;
  const std::byte* rotation(std::size_t index, std::uint64_t iteration) const;

  DataType type_;
  std::shared_ptr<const std::vector<std::byte>> cycle_;  // twice over, so that any rotation is contiguous
  std::size_t shift_ = 0;
};

/// Outputs are filled with this before a check. In no type is it a value that TestData holds.
inline constexpr std::byte poison{0xEE};

}  // namespace fabmark::bench
