#pragma once

#include <cstddef>
#include <string_view>

#include "fabmark/layout.hpp"

namespace fabmark::compute {

/// The most blocks that are ever listed one by one. A run counts as one, unless it interleaves with others.
inline constexpr std::size_t max_listed_blocks = std::size_t{1} << 24;

/// The value of --layout: "vector:BLOCK:STRIDE", "indexed:OFFSET+LENGTH,...[:EXTENT]" or "empty".
Layout parse_layout(std::string_view text, DataType type);

/// One item's data in packing order.
std::vector<Layout::Block> list_blocks(const Layout& layout);

/// The elements from `first` up to but not including `last`, counted from an array's origin.
struct Footprint {
  std::ptrdiff_t first = 0;
  std::ptrdiff_t last = 0;

  bool operator==(const Footprint&) const = default;
};

/// What `count` items touch. Throws a UsageError if they overlap, or if their size overflows.
Footprint footprint(const Layout& layout, std::size_t count);

/// `start + steps * stride`. Throws a UsageError unless that is still safe to take in bytes and subtract.
std::ptrdiff_t checked_offset(std::ptrdiff_t start, std::size_t steps, std::ptrdiff_t stride);

}  // namespace fabmark::compute
