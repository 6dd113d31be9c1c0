#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "fabmark/types.hpp"

namespace fabmark {

/// Zeroed memory from Communicator::allocate, aligned to 64 bytes, which a node's ranks can reach directly.
class Buffer {
 public:
  Buffer() = default;

  std::byte* data() const { return memory_.get(); }
  std::size_t size() const { return memory_ ? size_ : 0; }

  template <class Element>
  std::span<Element> as() const {
    return {reinterpret_cast<Element*>(data()), size() / sizeof(Element)};
  }

 private:
  friend class Communicator;
  Buffer(std::shared_ptr<std::byte> memory, std::size_t size) : memory_(std::move(memory)), size_(size) {}

  std::shared_ptr<std::byte> memory_;
  std::size_t size_ = 0;
};

/// Elements in the caller's memory, which must outlive the plan that is given them.
template <class Void>
struct Elements {
  Void* data;
  std::size_t count;
  DataType type;

  Elements(Void* first, std::size_t length, DataType element) : data(first), count(length), type(element) {}

  /// From a span, vector or array of float, double, int32_t, int64_t or int8_t.
  template <class Range>
  requires requires(Range&& range) { std::span(std::forward<Range>(range)).data(); }
  Elements(Range&& range)  // NOLINT(bugprone-forwarding-reference-overload): Elements is not a range
      : Elements(std::data(range), std::size(range), type_of(std::data(range))) {}

  template <class Other>
  Elements(const Elements<Other>& other) : Elements(other.data, other.count, other.type) {}

 private:
  static DataType type_of(const float*) { return DataType::fp32; }
  static DataType type_of(const double*) { return DataType::fp64; }
  static DataType type_of(const std::int8_t*) { return DataType::int8; }
  static DataType type_of(const std::int32_t*) { return DataType::int32; }
  static DataType type_of(const std::int64_t*) { return DataType::int64; }
};

using Input = Elements<const void>;
using Output = Elements<void>;

}  // namespace fabmark
