#pragma once

#include <cstddef>
#include <utility>

#include "coll/algorithms/group.hpp"
#include "coll/algorithms/step.hpp"
#include "topo/topology.hpp"

namespace fabmark::coll {

/// One rank's share of a problem. In place, two of its three buffers are the same memory.
class Task : public Problem {
 public:
  Task(const Problem& problem, const topo::Topology& machine, int own_rank)
      : Problem(problem), topology(machine), rank(own_rank) {
    if (!in_place) return;
    const std::size_t own_block = static_cast<std::size_t>(rank) * count;
    if (collective == Collective::gather_first) {
      addend = output;
    } else if (collective == Collective::reduce_scatter) {
      output = input + own_block;
    } else {
      input = output + (gathers(collective) ? own_block : 0);
    }
  }

  const topo::Topology& topology;
  const int rank;
  BufferRef input{Area::input};
  BufferRef addend{Area::addend};
  BufferRef output{Area::output};

  Group everyone() const { return {topology.ranks(), rank}; }
  Group my_node() const { return {topology.node(topology.node_of(rank)), rank}; }
  Group nodes() const { return {topology.nodes(), topology.node_of(rank)}; }
  Parts blocks() const { return Parts::blocks(count, length); }

  /// Scratch that nothing else in this tile uses.
  BufferRef new_scratch(std::size_t elements) {
    return {Area::scratch, std::exchange(scratch_used_, scratch_used_ + elements)};
  }
  std::size_t scratch_used() const { return scratch_used_; }

 private:
  std::size_t scratch_used_ = 0;
};

}  // namespace fabmark::coll
