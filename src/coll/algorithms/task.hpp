#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "coll/algorithms/group.hpp"
#include "coll/algorithms/step.hpp"
#include "fabmark/options.hpp"
#include "topo/topology.hpp"
#include "util/names.hpp"

namespace fabmark::coll {

enum class Collective {
  add_first,
  gather_first,
  allgather,
  allreduce,
  reduce_scatter,
  broadcast,
  alltoall,
  barrier
};

constexpr auto names_of(Collective) {
  return std::array{"add-first",      "gather-first", "allgather", "allreduce",
                    "reduce-scatter", "broadcast",    "alltoall",  "barrier"};
}

constexpr bool is_allgather_add(Collective collective) {
  return collective == Collective::add_first || collective == Collective::gather_first;
}
constexpr bool gathers(Collective collective) {
  return is_allgather_add(collective) || collective == Collective::allgather;
}

/// What all ranks do together, for one tile.
struct Problem {
  Collective collective = Collective::barrier;
  std::size_t count = 0;   ///< elements in one rank's block
  std::size_t length = 0;  ///< those of them in this tile
  std::size_t element_size = 4;
  int root = 0;
  bool in_place = false;
  bool fuses_sends = true;  ///< a result can go to its receivers in the pass that makes it
  bool packed = false;      ///< allreduce over a layout: the tile is packed first and unpacked last
};

/// How many blocks each of the caller's buffers holds.
struct Blocks {
  std::size_t input;
  std::size_t addend;
  std::size_t output;
};

constexpr Blocks blocks_of(Collective collective, int ranks) {
  const auto all = static_cast<std::size_t>(ranks);
  // clang-format off
  switch (collective) {
    case Collective::add_first:      return {1, 1, all};
    case Collective::gather_first:   return {1, all, all};
    case Collective::allgather:      return {1, 0, all};
    case Collective::allreduce:      return {1, 0, 1};
    case Collective::reduce_scatter: return {all, 0, 1};
    case Collective::broadcast:      return {0, 0, 1};
    case Collective::alltoall:       return {all, 0, all};
    case Collective::barrier:        break;
  }
  // clang-format on
  return {0, 0, 0};
}

/// One rank's share of a problem. In place, two of the regions name the same memory.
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
  Region input{Area::input};
  Region addend{Area::addend};
  Region output{Area::output};

  Group everyone() const { return {topology.ranks(), rank}; }
  Group my_node() const { return {topology.node(topology.node_of(rank)), rank}; }
  Parts blocks() const { return Parts::blocks(count, length); }

  /// Scratch that nothing else in this tile uses.
  Region new_scratch(std::size_t elements) {
    return {Area::scratch, std::exchange(scratch_used_, scratch_used_ + elements)};
  }
  std::size_t scratch_used() const { return scratch_used_; }

 private:
  std::size_t scratch_used_ = 0;
};

}  // namespace fabmark::coll

namespace fabmark {

constexpr auto names_of(Algorithm) {
  return std::array{"auto",         "ring",    "bruck",      "mesh",        "recursive-doubling",
                    "rabenseifner", "knomial", "node-aware", "socket-aware"};
}
constexpr auto names_of(Backend) { return std::array{"hybrid", "fabric", "mpi"}; }
constexpr auto names_of(Order) { return std::array{"add-first", "gather-first"}; }
constexpr auto names_of(Progress) { return std::array{"inline", "server"}; }

}  // namespace fabmark
