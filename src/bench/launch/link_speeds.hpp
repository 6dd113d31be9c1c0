#pragma once

#include <span>
#include <vector>

#include "coll/runtime/context.hpp"

namespace fabmark::bench {

/// The speed of each node's links together, one way.
struct LinkSpeeds {
  std::vector<double> mb_per_s;  ///< by node; 0 where it is not known
  bool are_given = false;        ///< by the user, and not by the cards

  static LinkSpeeds given(std::uint64_t bits_per_second, int nodes) {
    return {std::vector(nodes, static_cast<double>(bits_per_second) / 8e6), true};
  }

  /// All ranks of the job together. Adds up the cards that the ranks of each node use in their `networks`.
  static LinkSpeeds of_cards(coll::Context& job, std::span<coll::Network* const> networks);
};

/// In MB/s, as the kernel or else the provider has it. 0 if neither knows.
double reported_speed(const transport::Provider& provider);

}  // namespace fabmark::bench
