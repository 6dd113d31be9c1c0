#pragma once

#include <span>
#include <string>
#include <vector>

#include "bootstrap/passed_over.hpp"
#include "bootstrap/wire.hpp"
#include "transport/provider.hpp"

// Which of its cards or interfaces each rank takes for one provider.
namespace fabmark::bootstrap {

/// A rank's providers, cards or addresses.
struct Names {
  static constexpr MessageKind kind = MessageKind::names;
  std::vector<std::string> list;

  void fields(Wire& wire) { wire(list); }
};

struct Interface {
  std::string address;
  std::string fabric;
  std::string card;

  void fields(Wire& wire) { wire(address, fabric, card); }
};

/// The cards or interfaces that rank 0 proposes.
struct Interfaces {
  static constexpr MessageKind kind = MessageKind::interfaces;
  std::vector<Interface> list;

  void fields(Wire& wire) { wire(list); }
};

/// A provider on one card or interface, which all ranks will try together.
struct Candidate {
  transport::Provider provider;
  std::string rail;  ///< rank 0's card or interface; empty where each rank has chosen by itself
};

/// Collective: of this rank's fastest cards, the one nearest to its cores. `own` are the entries of one
/// provider.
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
