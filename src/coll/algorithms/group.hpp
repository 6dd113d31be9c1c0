#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "coll/request/problem.hpp"

namespace fabmark::coll {

/// The ranks that run an algorithm together, as one of them sees it. It does not own the list.
class Group {
 public:
  /// Ranks 0 to size - 1.
  Group(int size, int rank) : size_(size), me_(rank) {}

  Group(std::span<const int> ranks, int rank)
      : ranks_(ranks.data()),
        size_(static_cast<int>(ranks.size())),
        me_(static_cast<int>(std::find(ranks.begin(), ranks.end(), rank) - ranks.begin())) {}

  int size() const { return size_; }
  int me() const { return me_; }

  /// The rank of a member.
  int operator[](int member) const {
    const int index = member + first_ - (member + first_ >= size_ ? size_ : 0);
    return ranks_ != nullptr ? ranks_[index] : index;
  }

  /// The same ring of ranks, with `member` as its member 0.
  Group from(int member) const {
    Group turned = *this;
    turned.first_ = (first_ + member) % size_;
    turned.me_ = ahead(-member);
    return turned;
  }

  /// The member this many positions on, round the ring; |distance| is at most size().
  int ahead(int distance) const {
    const int member = me_ + distance;
    if (member < 0) return member + size_;
    return member >= size_ ? member - size_ : member;
  }

 private:
  const int* ranks_ = nullptr;
  int size_;
  int me_;
  int first_ = 0;
};

/// Where each member's part of a tile lies.
class Parts {
 public:
  /// One range, cut as evenly as can be at multiples of `unit`. If it is short, the last parts are empty.
  static Parts slices(std::size_t length, int members, std::size_t unit) {
    const std::size_t units = divide_up(length, unit);
    Parts parts(units / members * unit, 0);
    parts.longer_ = units % members;
    parts.unit_ = unit;
    parts.end_ = length;
    return parts;
  }

  /// The same tile of every member's block.
  static Parts blocks(std::size_t stride, std::size_t length) { return {stride, length}; }

  /// The same for blocks of uneven lengths, which lie between `starts`.
  static Parts blocks(std::span<const std::size_t> starts, const Tiling& tiling, std::size_t tile) {
    Parts parts(0, 0);
    parts.starts_ = starts.data();
    parts.tiling_ = tiling;
    parts.tile_ = tile;
    return parts;
  }

  std::size_t offset(int member) const {
    if (starts_ != nullptr) return starts_[member];
    const auto index = static_cast<std::size_t>(member);
    return std::min(index * stride_ + std::min(index, longer_) * unit_, end_);
  }
  std::size_t length(int member) const {
    if (starts_ != nullptr) return tiling_.length_of(tile_, starts_[member + 1] - starts_[member]);
    return unit_ != 0 ? offset(member + 1) - offset(member) : length_;
  }

 private:
  Parts(std::size_t stride, std::size_t length) : stride_(stride), length_(length) {}

  std::size_t stride_;
  std::size_t length_;
  std::size_t longer_ = 0;  // this many slices have one unit more
  std::size_t unit_ = 0;
  std::size_t end_ = SIZE_MAX;
  const std::size_t* starts_ = nullptr;
  Tiling tiling_;
  std::size_t tile_ = 0;
};

}  // namespace fabmark::coll
