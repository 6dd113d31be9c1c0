#include "results/compare/link_diagnosis.hpp"

#include <algorithm>
#include <functional>

namespace fabmark::results {
namespace {

template <class Order>
double better_quartile(const LinkMatrix& matrix, std::optional<double> LinkState::*figure, Order better) {
  std::vector<double> values;
  for (const LinkState& link : matrix.links()) {
    if (link.*figure) values.push_back(*(link.*figure));
  }
  if (values.empty()) return 0;
  const auto quartile = values.begin() + std::ssize(values) / 4;
  std::nth_element(values.begin(), quartile, values.end(), better);
  return *quartile;
}

/// The links that leave one node, or those that reach it.
struct NodeSide {
  std::size_t node;
  bool sending;
  std::size_t measured = 0;  ///< both counts leave out the links that another side explains
  std::size_t slow = 0;
  bool blamed = false;

  LinkEnds link_with(std::size_t peer) const { return sending ? LinkEnds{node, peer} : LinkEnds{peer, node}; }
  bool is_suspect() const { return !blamed && slow >= 2 && slow * 4 >= measured * 3; }
};

class NodeSides {
 public:
  NodeSides(const LinkMatrix& matrix, const LinkStandard& standard) : matrix_(matrix), standard_(standard) {
    for (std::size_t node = 0; node < matrix.nodes(); ++node) {
      for (const bool sending : {false, true}) {
        NodeSide& side = sides_.emplace_back(NodeSide{node, sending});
        for (std::size_t peer = 0; peer < matrix.nodes(); ++peer) {
          side.measured += matrix[side.link_with(peer)].measured() ? 1 : 0;
          side.slow += standard.is_slow(matrix[side.link_with(peer)]) ? 1 : 0;
        }
      }
    }
  }

  NodeSide& at(std::size_t node, bool sending) { return sides_[2 * node + (sending ? 1 : 0)]; }

  /// Blames the suspect with the most slow links, and stops counting those links against its peers. False if
  /// no suspect is left.
  bool blame_worst() {
    const auto weight = [](const NodeSide& side) { return side.is_suspect() ? side.slow : 0; };
    const auto worst =
        std::max_element(sides_.begin(), sides_.end(),
                         [&](const NodeSide& a, const NodeSide& b) { return weight(a) < weight(b); });
    if (worst == sides_.end() || !worst->is_suspect()) return false;
    worst->blamed = true;
    for (std::size_t peer = 0; peer < matrix_.nodes(); ++peer) {
      const LinkState& link = matrix_[worst->link_with(peer)];
      NodeSide& far_end = at(peer, !worst->sending);
      far_end.measured -= link.measured() ? 1 : 0;
      far_end.slow -= standard_.is_slow(link) ? 1 : 0;
    }
    return true;
  }

 private:
  const LinkMatrix& matrix_;
  const LinkStandard& standard_;
  std::vector<NodeSide> sides_;
};

}  // namespace

LinkStandard standard_of(const LinkMatrix& matrix) {
  return {.mb_per_s = better_quartile(matrix, &LinkState::mb_per_s, std::greater()),
          .latency_us = better_quartile(matrix, &LinkState::latency_us, std::less())};
}

bool is_all_below(const LinkMatrix& matrix, double mb_per_s) {
  const LinkStandard own = standard_of(matrix);
  const double best = std::ranges::max(matrix.links(), {}, &LinkState::mb_per_s).mb_per_s.value_or(0);
  return best > 0 && own.mb_per_s < mb_per_s && (best < mb_per_s || own.mb_per_s >= best * own.least_share);
}

double expected_beside(RailSpeed rail, RailSpeed sibling) {
  if (sibling.reported <= 0) return 0;
  // A virtual card can carry more than it reports.
  return std::min(sibling.measured * std::min(1.0, rail.reported / sibling.reported), rail.reported);
}

Diagnosis diagnose(const LinkMatrix& matrix, const LinkStandard& standard) {
  NodeSides sides(matrix, standard);
  while (sides.blame_worst()) {
  }
  Diagnosis diagnosis;
  for (std::size_t node = 0; node < matrix.nodes(); ++node) {
    const SlowNode slow{node, sides.at(node, true).blamed, sides.at(node, false).blamed};
    if (slow.sending || slow.receiving) diagnosis.nodes.push_back(slow);
    for (std::size_t to = 0; to < matrix.nodes() && !slow.sending; ++to) {
      if (!sides.at(to, false).blamed && standard.is_slow(matrix[{node, to}]))
        diagnosis.links.push_back({node, to});
    }
    for (std::size_t to = 0; to < matrix.nodes(); ++to) {
      if (matrix[{node, to}].wrong > 0) diagnosis.corrupting.push_back({node, to});
    }
  }
  return diagnosis;
}

std::vector<LinkEnds> unconfirmed_suspects(const LinkMatrix& matrix, const LinkStandard& standard,
                                           int tries) {
  constexpr std::size_t links_per_node = 3;
  const Diagnosis diagnosis = diagnose(matrix, standard);
  std::vector<LinkEnds> suspects = diagnosis.links;
  for (const SlowNode& slow : diagnosis.nodes) {
    for (const bool sending : {true, false}) {
      if (!(sending ? slow.sending : slow.receiving)) continue;
      const NodeSide side{slow.node, sending};
      for (std::size_t peer = 0, found = 0; peer < matrix.nodes() && found < links_per_node; ++peer) {
        if (!standard.is_slow(matrix[side.link_with(peer)])) continue;
        suspects.push_back(side.link_with(peer));
        ++found;
      }
    }
  }
  std::erase_if(suspects, [&](LinkEnds ends) {
    return matrix[ends].tries_alone >= (matrix[ends].unreachable ? 1 : tries);
  });
  std::sort(suspects.begin(), suspects.end());
  suspects.erase(std::unique(suspects.begin(), suspects.end()), suspects.end());
  return suspects;
}

}  // namespace fabmark::results
