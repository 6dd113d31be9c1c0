#pragma once

#include <array>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include "coll/request/problem.hpp"

namespace fabmark::coll {

/// Blocks of uneven lengths, each of which follows the one before it in its buffer.
class Counts {
 public:
  /// `counts` has the length of each rank's block. An alltoall's come from add_rank() instead.
  explicit Counts(Collective collective, std::span<const std::size_t> counts = {})
      : collective_(collective), common_(starts_of(counts)) {}

  /// What a rank of an alltoall sends to each rank, and receives from each. A rank needs its own, and those
  /// of the ranks with which it shares memory.
  void add_rank(int rank, std::span<const std::size_t> sent, std::span<const std::size_t> received) {
    by_rank_[rank] = {starts_of(sent), starts_of(received)};
  }

  /// Where each rank's block starts in a buffer that holds them all, and then where the last one ends.
  std::span<const std::size_t> starts(int rank, Area area) const {
    return collective_ == Collective::alltoall ? by_rank_.at(rank)[area == Area::input ? 0 : 1] : common_;
  }

  /// That part of starts() which is of the blocks in this buffer: all, or the rank's own.
  std::span<const std::size_t> starts_held(int rank, Area area) const {
    return blocks_of(collective_, 2).of(area) == 1 ? starts(rank, area).subspan(rank, 2) : starts(rank, area);
  }

  /// The length of the block in which an element of a buffer lies.
  std::size_t count_at(int rank, Area area, std::size_t element) const {
    const std::span held = starts_held(rank, area);
    const auto end = std::upper_bound(held.begin(), held.end(), held[0] + element);
    return *end - *(end - 1);
  }

 private:
  static std::vector<std::size_t> starts_of(std::span<const std::size_t> counts) {
    std::vector<std::size_t> starts(counts.size() + 1);
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    return starts;
  }

  Collective collective_;
  std::vector<std::size_t> common_;
  std::map<int, std::array<std::vector<std::size_t>, 2>> by_rank_;
};

/// The blocks in one of a rank's buffers, in elements.
class BlockList {
 public:
  BlockList(const Problem& problem, Area area, int rank, int ranks)
      : size_(area == roots_area(problem.collective) && rank != problem.root
                  ? 0
                  : blocks_of(problem.collective, ranks).of(area)),
        count_(problem.count),
        starts_(problem.counts != nullptr && size_ > 0 ? problem.counts->starts_held(rank, area).data()
                                                       : nullptr) {}

  std::size_t size() const { return size_; }
  std::size_t first(std::size_t block) const {
    return starts_ != nullptr ? starts_[block] - starts_[0] : block * count_;
  }
  std::size_t count(std::size_t block) const { return first(block + 1) - first(block); }
  std::size_t elements() const { return first(size_); }

 private:
  std::size_t size_;
  std::size_t count_;
  const std::size_t* starts_;
};

}  // namespace fabmark::coll
