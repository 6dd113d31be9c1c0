#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "topo/topology.hpp"

// Who streams to whom.
namespace fabmark::bench {

enum class TrafficPattern { ring, random_ring, bisection, incast, outcast, all_pairs };

constexpr auto names_of(TrafficPattern) {
  return std::array{"ring", "random-ring", "bisection", "incast", "outcast", "all-pairs"};
}

/// A stream between two ranks.
struct Flow {
  int from;
  int to;
  std::size_t rail = 0;

  auto operator<=>(const Flow&) const = default;
};

using Flows = std::vector<Flow>;

inline constexpr std::uint64_t max_flows = 4'000'000;

struct PatternOptions {
  TrafficPattern pattern = TrafficPattern::bisection;
  int root = 0;
  std::uint64_t seed = 1;
  std::uint64_t splits = 5;
};

/// The flows of the pattern: one set, or for bisection one for each split. The first split is between the
/// lower and the upper half, and the others are random; none comes twice, so a few nodes have fewer than were
/// asked for.
///
/// The pattern is one of nodes, since a flow inside a node would load no link. Between two nodes, the n-th
/// rank of one streams to the n-th of the other, on every rail. On a single node, each rank stands for a
/// node.
std::vector<Flows> list_flows(const PatternOptions& options, const topo::Topology& topology,
                              std::size_t rails);

/// The most flows that leave, or that reach, one endpoint.
std::uint64_t most_flows_at_an_endpoint(const Flows& flows);

}  // namespace fabmark::bench
