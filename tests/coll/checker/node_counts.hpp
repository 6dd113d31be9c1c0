#pragma once

#include "coll/checker/instruction_checker.hpp"

namespace fabmark::coll {

/// What one run of a plan does to the memory that a node's ranks share. A few cores cannot time these.
struct NodeCounts {
  /// The bytes that ranks load from or store to another's memory, or send to it. Each counts at the outermost
  /// border between the two, and for every rank that loads it, even if a neighbour has it in their cache.
  std::uint64_t between_nodes = 0;
  std::uint64_t between_sockets = 0;
  std::uint64_t between_numa_nodes = 0;
  std::uint64_t between_caches = 0;

  std::uint64_t lines_with_two_writers = 0;  ///< in the first tile and the last
  std::uint64_t most_flag_readers = 0;       ///< the ranks that poll any one word
  std::uint64_t scratch_bytes = 0;           ///< of one rank, with its flags
};

/// A `hybrid` plan as the library's rules make it, if nothing is measured.
Lowering plan_by_rule(Request request, Problem problem, const topo::Topology& topology, bool shared_buffers);

/// Counts on the instructions of all ranks. The callers' buffers start cache lines.
NodeCounts count_instructions(const Lowering& lowering, const topo::Topology& topology);

}  // namespace fabmark::coll
