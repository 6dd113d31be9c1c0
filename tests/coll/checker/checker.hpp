#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "coll/algorithms/steps.hpp"
#include "coll/algorithms/task.hpp"

namespace fabmark::coll {

/// The two extremes of what a fabric may do with a message.
enum class Arrival {
  late,   ///< no buffering: the source is read when the receiver reaches its step
  early,  ///< the data lands in the target as soon as it is sent
};

struct Conditions {
  Arrival delivery = Arrival::late;
  std::uint32_t seed = 0;  ///< 0 gives the ranks their turns in order; another number shuffles them
};

struct CheckReport {
  std::string fault;  ///< empty if there is none

  // Each of these three is the most of any rank.
  std::uint64_t messages = 0;
  std::uint64_t elements_sent = 0;
  std::uint64_t scratch = 0;

  std::uint64_t rounds = 0;                  ///< the longest chain of messages
  std::uint64_t elements_between_nodes = 0;  ///< from all ranks together

  // Of a reduction's results, on all ranks.
  std::set<std::uint32_t> orders;  ///< two sums with the same order have the same bits for the same terms
  unsigned roundings = 0;          ///< the most, to the elements' type, of any term
};

using AlgorithmFunction = std::function<Steps(Task&)>;

/// Runs the steps of all ranks in one thread. Finds deadlocks, unmatched transfers, lost and doubled terms,
/// results that could differ between ranks, writes outside the tile, and barriers that let a rank through.
CheckReport check(const AlgorithmFunction& algorithm, const Problem& problem, const topo::Topology& topology,
                  Conditions conditions = {});

}  // namespace fabmark::coll
