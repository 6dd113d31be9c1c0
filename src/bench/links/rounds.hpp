#pragma once

#include <cstddef>
#include <vector>

#include "results/compare/link_diagnosis.hpp"

namespace fabmark::bench {

/// Rounds in which every two nodes meet once: one fewer than the nodes, or as many if their number is odd.
constexpr std::size_t rounds_for(std::size_t nodes) { return nodes - 1 + nodes % 2; }

/// The pairs of one round. No node is in two of them.
std::vector<results::LinkEnds> pairs_of_round(std::size_t nodes, std::size_t round);

}  // namespace fabmark::bench
