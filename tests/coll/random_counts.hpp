#pragma once

#include <memory>
#include <random>
#include <utility>

#include "coll/request/blocks.hpp"

namespace fabmark::test {

inline constexpr std::array uneven_collectives{coll::Collective::allgather, coll::Collective::gather,
                                               coll::Collective::scatter, coll::Collective::reduce_scatter,
                                               coll::Collective::alltoall};

/// Blocks of up to `most` elements, of which a third or more are empty, and the length of the longest.
inline std::pair<std::shared_ptr<coll::Counts>, std::size_t> random_counts(coll::Collective collective,
                                                                           int ranks, std::size_t most,
                                                                           std::mt19937& random) {
  const bool by_pair = collective == coll::Collective::alltoall;
  std::vector rows(by_pair ? ranks : 1, std::vector<std::size_t>(ranks));
  std::size_t longest = 0;
  for (std::vector<std::size_t>& row : rows) {
    for (std::size_t& count : row)
      longest = std::max(longest, count = random() % 3 == 0 ? 0 : random() % (most + 1));
  }
  auto counts = std::make_shared<coll::Counts>(collective, rows[0]);
  for (int rank = 0; by_pair && rank < ranks; ++rank) {
    std::vector<std::size_t> column(ranks);
    for (int from = 0; from < ranks; ++from) column[from] = rows[from][rank];
    counts->add_rank(rank, rows[rank], column);
  }
  return {counts, longest};
}

}  // namespace fabmark::test
