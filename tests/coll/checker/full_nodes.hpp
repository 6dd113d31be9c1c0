#pragma once

#include "coll/checker/node_counts.hpp"

// The cases of node_counts_test.cpp and of the program node_counts.
namespace fabmark::coll {

/// 2 sockets of 8 caches of 8 ranks, and 48 and 96 ranks on 2 sockets that each have one cache.
inline constexpr std::array full_nodes{"8:8:8:8:8:8:8:8+8:8:8:8:8:8:8:8", "24+24", "48+48"};

inline constexpr std::array counted_collectives{Collective::allreduce, Collective::add_first,
                                                Collective::reduce_scatter, Collective::broadcast};

struct CountedCase {
  Collective collective;
  std::size_t count;
  DataType type = DataType::fp32;
  bool in_place = false;
  bool shared_buffers = true;
  Algorithm algorithm = Algorithm::automatic;

  NodeCounts counts_on(const topo::Topology& topology) const {
    const Request request{collective, {.algorithm = algorithm}, {nullptr, 0, type}};
    const Problem problem{.collective = collective,
                          .count = count,
                          .length = count,
                          .element_size = size_of(type),
                          .root = 5,
                          .in_place = in_place,
                          .widens = reduces(collective) && size_of(type) == 2};
    return count_instructions(plan_by_rule(request, problem, topology, shared_buffers), topology);
  }

  /// Of two sockets: each block crosses once, and an allreduce's once each way.
  std::uint64_t least_between_sockets(const topo::Topology& topology) const {
    const std::size_t blocks = collective == Collective::allreduce   ? 2
                               : collective == Collective::broadcast ? 1
                                                                     : topology.ranks();
    return blocks * count * size_of(type);
  }
};

}  // namespace fabmark::coll
