#pragma once

#include <vector>

#include "bench/coll/sweep_options.hpp"

namespace fabmark::bench {

/// One point of the sweep.
struct Size {
  std::size_t count;  ///< elements in a block, or items of the layout; with --counts, in the longest
  std::size_t bytes;  ///< of the largest input of any rank, without gaps; with --combine, the largest output
};

/// From -S, --count, --counts or --matrix. A size that is no whole number of elements for each rank is
/// rounded down.
std::vector<Size> sizes_to_measure(const CollectiveOptions& options, int ranks);

/// The elements in the blocks of one collective, as every rank of its group knows them.
class BlockLengths {
 public:
  /// `options` must outlive it.
  BlockLengths(const CollectiveOptions& options, Size size, int ranks);

  /// The block that belongs to this rank. Not for an alltoall.
  std::size_t of(int rank) const { return counts_.empty() ? count_ : counts_[rank]; }

  /// In an alltoall.
  std::size_t between(int from, int to) const {
    if (options_.matrix) return options_.matrix->at(from, to) / size_of(options_.type);
    return of(options_.combine ? from : to);
  }

  /// The blocks in a buffer of this rank that holds one for every rank: for an alltoall, in its input.
  std::vector<std::size_t> held_by(int rank) const;

  /// The elements in the longest such buffer of any rank, be it an input or an output.
  std::size_t longest_buffer() const;

 private:
  const CollectiveOptions& options_;
  int ranks_;
  std::size_t count_;
  std::vector<std::size_t> counts_;  // empty if all blocks are of one length, and with a matrix
};

}  // namespace fabmark::bench
