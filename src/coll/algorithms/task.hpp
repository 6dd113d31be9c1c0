#pragma once

#include <cstddef>
#include <utility>

#include "coll/algorithms/group.hpp"
#include "coll/algorithms/step.hpp"
#include "coll/request/blocks.hpp"
#include "topo/topology.hpp"
#include "util/memory.hpp"

namespace fabmark::coll {

/// Where a rank's three buffers start. In place, one of them lies in another's memory.
struct BufferStarts {
  BufferStarts(const Problem& problem, int rank) {
    const Collective collective = problem.collective;
    if (!problem.in_place || (roots_area(collective) != Area::none && rank != problem.root)) return;
    const std::size_t own_block = problem.counts != nullptr ? problem.counts->starts(rank, Area::output)[rank]
                                                            : static_cast<std::size_t>(rank) * problem.count;
    const Blocks blocks = blocks_of(collective, 2);
    if (collective == Collective::gather_first) {
      addend = output;
    } else if (blocks.input > blocks.output) {
      output = input + own_block;
    } else {
      input = output + (blocks.input < blocks.output ? own_block : 0);
    }
  }

  BufferRef start_of(Area area) const { return std::array{input, addend, output}.at(index_of(area) - 1); }

  BufferRef input{Area::input};
  BufferRef addend{Area::addend};
  BufferRef output{Area::output};
};

/// One rank's share of a problem.
class Task : public Problem, public BufferStarts {
 public:
  Task(const Problem& problem, const topo::Topology& machine, int own_rank)
      : Problem(problem), BufferStarts(problem, own_rank), topology(machine), rank(own_rank) {}

  const topo::Topology& topology;
  const int rank;

  Group everyone() const { return {topology.ranks(), rank}; }
  Group my_node() const { return {topology.node(topology.node_of(rank)), rank}; }
  Group nodes() const { return {topology.nodes(), topology.node_of(rank)}; }

  /// This tile of each rank's block. Only in an alltoall can those of the input and the output differ.
  Parts blocks(Area area = Area::output) const {
    return counts != nullptr ? Parts::blocks(counts->starts(rank, area), tiling(), tile)
                             : Parts::blocks(count, length);
  }
  std::size_t length_of(int block) const { return counts != nullptr ? blocks().length(block) : length; }

  BlockList blocks_in(Area area) const { return {*this, area, rank, topology.ranks()}; }

  /// Each slice starts a cache line, so that no two ranks store to one.
  Parts slices(std::size_t elements, int members) const {
    return Parts::slices(elements, members, divide_up(cache_line, element_size));
  }

  /// Scratch that nothing else in this tile uses.
  BufferRef new_scratch(std::size_t values, bool wide = false) {
    const std::size_t room = wide ? 2 : 1;
    const std::size_t start = round_up(scratch_used_, room);
    scratch_used_ = start + values * room;
    return {Area::scratch, start};
  }

  std::size_t scratch_used() const { return scratch_used_; }

 private:
  std::size_t scratch_used_ = 0;
};

}  // namespace fabmark::coll
