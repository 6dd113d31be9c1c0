#pragma once

#include <cstddef>
#include <vector>

#include "fabmark/layout.hpp"

namespace fabmark::compute {

/// Moves elements between an array of a layout's items and their packed form, without touching the gaps.
/// `first` and `count` are a range of the packed elements of the whole array, which may start and end inside
/// an item. `packed` holds that range alone.
class Packer {
 public:
  explicit Packer(const Layout& layout);

  std::size_t element_size() const { return static_cast<std::size_t>(element_size_); }

  void pack(const std::byte* origin, std::size_t first, std::size_t count, std::byte* packed) const;
  void unpack(const std::byte* packed, std::size_t first, std::size_t count, std::byte* origin) const;

 private:
  /// A run of the layout, in bytes.
  struct Run {
    std::ptrdiff_t packed_offset;
    std::ptrdiff_t offset;
    std::ptrdiff_t length;
    std::ptrdiff_t count;
    std::ptrdiff_t stride;
  };

  template <class Move>
  void walk(std::size_t first, std::size_t count, const Move& move) const;
  template <class Move>
  void walk_items(std::ptrdiff_t item, std::ptrdiff_t items, const Move& move) const;
  template <class Move>
  void walk_part(std::ptrdiff_t item, std::ptrdiff_t begin, std::ptrdiff_t end, const Move& move) const;

  std::vector<Run> runs_;
  std::ptrdiff_t element_size_;
  std::ptrdiff_t size_ = 0;
  std::ptrdiff_t extent_;
  std::ptrdiff_t batch_;
};

}  // namespace fabmark::compute
