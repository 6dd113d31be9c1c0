#include "bench/links/rounds.hpp"

namespace fabmark::bench {

// Nodes on a circle of odd length meet when their numbers add up to the round's. The one that would meet
// itself meets the last node, if that stands outside the circle, and otherwise rests.
std::vector<results::LinkEnds> pairs_of_round(std::size_t nodes, std::size_t round) {
  const std::size_t circle = rounds_for(nodes);
  std::vector<results::LinkEnds> pairs;
  for (std::size_t node = 0; node < circle; ++node) {
    const std::size_t opposite = (round + circle - node) % circle;
    const std::size_t partner = opposite == node ? circle : opposite;
    if (node < partner && partner < nodes) pairs.push_back({node, partner});
  }
  return pairs;
}

}  // namespace fabmark::bench
