#pragma once

#include <span>
#include <string>
#include <vector>

#include "bootstrap/bootstrap.hpp"
#include "bootstrap/passed_over.hpp"
#include "transport/provider.hpp"

// Which of its cards or interfaces each rank takes for one provider.
namespace fabmark::bootstrap {

/// This rank's end of a network that all ranks may be on.
struct Candidate {
  transport::Provider provider;
  std::string rail;  ///< rank 0's card or interface; empty where each rank has chosen by itself
};

/// The card that is nearest to this rank's cores, among its fastest. `own` are the entries of one provider.
/// Collective, except between two ranks on whose addresses the bootstrap is clear.
Candidate nearest_card(Bootstrap& bootstrap, std::span<const transport::Provider> own);

/// Ranks of one host that are nearest to the same cards take them in turn. Returns the turn of `rank`.
/// `nearest` names each rank's cards.
std::size_t turn_among_equals(std::span<const std::string> nearest, std::span<const std::uint64_t> hosts,
                              int rank);

/// Collective: rank 0 proposes each of its cards or interfaces, and every rank takes its own on the same
/// subnet or, behind a router, with the same name. Adds to `missing` those that some ranks have and others
/// lack.
std::vector<Candidate> common_rails(Bootstrap& bootstrap, std::span<const transport::Provider> own,
                                    std::vector<PassedOver>& missing);

}  // namespace fabmark::bootstrap
