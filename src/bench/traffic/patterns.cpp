#include "bench/traffic/patterns.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "bench/p2p/loops/payload.hpp"
#include "util/error.hpp"

namespace fabmark::bench {
namespace {

using Ranks = std::vector<int>;
using NodePairs = std::vector<std::pair<int, int>>;

std::vector<Ranks> ranks_by_node(const topo::Topology& topology) {
  std::vector<Ranks> nodes;
  for (int node = 0; topology.nodes() > 1 && node < topology.nodes(); ++node)
    nodes.emplace_back(topology.node(node).begin(), topology.node(node).end());
  for (int rank = 0; topology.nodes() == 1 && rank < topology.ranks(); ++rank) nodes.push_back({rank});
  if (nodes.size() < 2) fail<UsageError>("traffic needs at least two ranks; start one on each node");
  return nodes;
}

/// The nodes in their own order for `draw` 0, and otherwise in a random one. std::shuffle would give another
/// with each standard library.
std::vector<int> node_order(int nodes, std::uint64_t seed, std::uint64_t draw) {
  std::vector<int> order(static_cast<std::size_t>(nodes));
  std::iota(order.begin(), order.end(), 0);
  const std::uint64_t start = scramble(scramble(seed) + draw);
  if (draw > 0)
    std::ranges::sort(order, {},
                      [&](int node) { return scramble(start + static_cast<std::uint64_t>(node)); });
  return order;
}

NodePairs ring_through(const std::vector<int>& order) {
  NodePairs pairs;
  for (std::size_t i = 0; i < order.size(); ++i) pairs.emplace_back(order[i], order[(i + 1) % order.size()]);
  return pairs;
}

/// Of an odd number of nodes, the last in each order rests.
std::vector<NodePairs> distinct_splits(int nodes, const PatternOptions& options) {
  std::vector<NodePairs> splits;
  for (std::uint64_t draw = 0; splits.size() < options.splits && draw < 32 * options.splits; ++draw) {
    const std::vector<int> order = node_order(nodes, options.seed, draw);
    NodePairs pairs;
    for (int i = 0; i < nodes / 2; ++i) {
      pairs.emplace_back(order[i], order[i + nodes / 2]);
      pairs.emplace_back(order[i + nodes / 2], order[i]);
    }
    std::ranges::sort(pairs);
    if (std::ranges::count(splits, pairs) == 0) splits.push_back(std::move(pairs));
  }
  return splits;
}

std::vector<NodePairs> node_pairs(const PatternOptions& options, int nodes, int root) {
  using enum TrafficPattern;
  if (options.pattern == bisection) return distinct_splits(nodes, options);
  if (options.pattern == ring || options.pattern == random_ring)
    return {ring_through(node_order(nodes, options.seed, options.pattern == ring ? 0 : 1))};
  NodePairs pairs;
  for (int distance = 1; distance < nodes; ++distance) {
    const int other_node = (root + distance) % nodes;
    if (options.pattern == incast) pairs.emplace_back(other_node, root);
    if (options.pattern == outcast) pairs.emplace_back(root, other_node);
    for (int from = 0; options.pattern == all_pairs && from < nodes; ++from)
      pairs.emplace_back(from, (from + distance) % nodes);
  }
  return {pairs};
}

}  // namespace

std::vector<Flows> list_flows(const PatternOptions& options, const topo::Topology& topology,
                              std::size_t rails) {
  const std::vector<Ranks> nodes = ranks_by_node(topology);
  if (options.root >= topology.ranks())
    fail<UsageError>("--root: there is no rank {} in a job of {}", options.root, topology.ranks());
  const std::uint64_t all_pairs_flows =
      (nodes.size() - 1) * static_cast<std::uint64_t>(topology.ranks()) * rails;
  if (options.pattern == TrafficPattern::all_pairs && all_pairs_flows > max_flows)
    fail<UsageError>("--pattern all-pairs would have {} streams, and the limit is {}: use bisection",
                     all_pairs_flows, max_flows);
  const auto root = std::ranges::find_if(
      nodes, [&](const Ranks& node) { return std::ranges::count(node, options.root) > 0; });

  std::vector<Flows> sets;
  for (const NodePairs& pairs :
       node_pairs(options, static_cast<int>(nodes.size()), static_cast<int>(root - nodes.begin()))) {
    Flows& flows = sets.emplace_back();
    for (const auto& [a, b] : pairs) {
      const Ranks& from = nodes[a];
      const Ranks& to = nodes[b];
      for (std::size_t n = 0; n < std::max(from.size(), to.size()); ++n) {
        for (std::size_t rail = 0; rail < rails; ++rail)
          flows.push_back({from[n % from.size()], to[n % to.size()], rail});
      }
    }
  }
  return sets;
}

std::uint64_t most_flows_at_an_endpoint(const Flows& flows) {
  std::map<std::tuple<int, std::size_t, bool>, std::uint64_t> counts;
  std::uint64_t most = 0;
  for (const Flow& flow : flows)
    most = std::max({most, ++counts[{flow.from, flow.rail, false}], ++counts[{flow.to, flow.rail, true}]});
  return most;
}

}  // namespace fabmark::bench
