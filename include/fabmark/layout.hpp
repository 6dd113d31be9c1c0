#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "fabmark/types.hpp"

namespace fabmark {

/// Where the elements of one item lie, as in an MPI datatype of one base type. Offsets, lengths and strides
/// count elements, and offsets may be negative. Item `i` of an array starts at element `i * extent()`.
/// Entries that overlap and sizes that overflow are UsageErrors.
class Layout {
 public:
  struct Block {
    std::ptrdiff_t offset;
    std::size_t length;

    bool operator==(const Block&) const = default;
  };

  /// `count` blocks of one length, each `stride` after the one before.
  struct Run {
    std::ptrdiff_t offset;
    std::size_t length;
    std::size_t count = 1;
    std::ptrdiff_t stride = 0;

    bool operator==(const Run&) const = default;
  };

  /// The extent reaches from the lowest element to the highest.
  Layout(DataType type, std::span<const Run> runs);

  static Layout contiguous(DataType type, std::size_t length);
  static Layout vector(DataType type, std::size_t count, std::size_t length, std::ptrdiff_t stride);
  static Layout indexed(DataType type, const std::vector<Block>& blocks);
  static Layout empty(DataType type);

  /// The same elements, with another distance from one item to the next.
  Layout resized(std::ptrdiff_t extent) const;

  DataType type() const { return type_; }

  /// Elements of data in one item.
  std::size_t size() const { return size_; }
  std::ptrdiff_t extent() const { return extent_; }

  /// The data in packing order, with nothing empty and with neighbours joined.
  std::span<const Run> runs() const { return runs_; }

  bool operator==(const Layout&) const = default;

 private:
  DataType type_;
  std::vector<Run> runs_;
  std::size_t size_ = 0;
  std::ptrdiff_t extent_ = 0;
};

}  // namespace fabmark
