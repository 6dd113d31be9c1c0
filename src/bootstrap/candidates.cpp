#include "bootstrap/candidates.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "topo/cards.hpp"

namespace fabmark::bootstrap {
namespace {

using transport::Provider;

std::vector<std::string> allgather_name(Bootstrap& bootstrap, std::string own) {
  std::vector<std::string> names;
  for (const Names& each : allgather(bootstrap, Names{{std::move(own)}}))
    names.push_back(joined(each.list, " "));
  return names;
}

/// A container bridge has the same address on every host, and leads nowhere.
bool hosts_share_an_address(const Bootstrap& bootstrap, const std::vector<std::string>& addresses) {
  std::map<std::string_view, std::uint64_t> owners;
  for (int rank = 0; rank < bootstrap.size(); ++rank) {
    const std::uint64_t host = bootstrap.host_id(rank);
    if (!addresses[rank].empty() && owners.emplace(addresses[rank], host).first->second != host) return true;
  }
  return false;
}

/// This rank's entry on the network of `proposed`, or null. The same subnet counts more than the same name.
const Provider* counterpart(const Interface& proposed, const Interfaces& all, std::span<const Provider> own) {
  const auto likeness = [&](const Provider& each) {
    if (is_ipv6(each.address()) != is_ipv6(proposed.address) ||
        each.address().empty() != proposed.address.empty())
      return -1;
    // All InfiniBand cards may have the same fabric name. So a card whose name rank 0 has too is matched only
    // with that one.
    const bool same_name = each.card() == proposed.card;
    if (each.is_card() && !same_name && std::ranges::count(all.list, each.card(), &Interface::card) > 0)
      return -1;
    const int score = (each.fabric() == proposed.fabric ? 2 : 0) + (same_name ? 1 : 0);
    return score == 0 && all.list.size() > 1 &&
                   std::ranges::count(all.list, each.fabric(), &Interface::fabric) > 0
               ? -1
               : score;
  };
  const Provider& best = *std::ranges::max_element(own, {}, likeness);
  return likeness(best) < 0 ? nullptr : &best;
}

}  // namespace

std::size_t turn_among_equals(std::span<const std::string> nearest, std::span<const std::uint64_t> hosts,
                              int rank) {
  std::size_t turn = 0;
  for (int other = 0; other < rank; ++other)
    turn += hosts[other] == hosts[rank] && nearest[other] == nearest[rank] ? 1 : 0;
  return turn;
}

Candidate nearest_card(Bootstrap& bootstrap, std::span<const Provider> own) {
  const std::uint64_t top_speed = std::ranges::max(own, {}, &Provider::link_speed).link_speed();
  std::vector<topo::CardLocation> cards;
  for (const Provider& each : own) {
    if (each.link_speed() == top_speed &&
        std::ranges::count(cards, each.card(), &topo::CardLocation::name) == 0) {
      cards.push_back({each.card(), each.pci_address()});
    }
  }
  std::vector<std::string> nearest{cards[0].name};
  bootstrap.together([&] {
    cpu_set_t cores{};
    sched_getaffinity(0, sizeof cores, &cores);
    if (cards.size() > 1) nearest = topo::nearest_cards(cards, cores);
  });

  std::vector<std::uint64_t> hosts(bootstrap.size());
  for (int rank = 0; rank < bootstrap.size(); ++rank) hosts[rank] = bootstrap.host_id(rank);
  const std::vector<std::string> all = allgather_name(bootstrap, joined(nearest, " "));
  const std::string& card = nearest[turn_among_equals(all, hosts, bootstrap.rank()) % nearest.size()];
  return {*std::ranges::find(own, card, &Provider::card)};
}

std::vector<Candidate> common_rails(Bootstrap& bootstrap, std::span<const Provider> own,
                                    std::vector<PassedOver>& missing) {
  Interfaces proposals;
  for (const Provider& each : own) proposals.list.push_back({each.address(), each.fabric(), each.card()});
  proposals = expect<Interfaces>(bootstrap.broadcast(to_bytes(proposals), 0));

  std::vector<Candidate> rails;
  std::map<std::string, int> lacking;  // the first rank that lacks each card
  std::set<std::string> matched;       // of this rank's
  for (const Interface& proposed : proposals.list) {
    // A card is listed once for each of its addresses, and the first that all ranks have will do.
    if (std::ranges::count(rails, proposed.card, &Candidate::rail) > 0) continue;
    const Provider* found = counterpart(proposed, proposals, own);
    if (found != nullptr) matched.insert(found->card());
    const std::vector<std::string> addresses =
        allgather_name(bootstrap, found != nullptr ? found->address() : "none");
    if (const auto none = std::ranges::find(addresses, "none"); none != addresses.end()) {
      lacking.emplace(proposed.card, none - addresses.begin());
    } else if (!hosts_share_an_address(bootstrap, addresses)) {
      rails.push_back({*found, proposed.card});
    }
  }
  const auto spare =
      std::ranges::find_if(own, [&](const Provider& each) { return !matched.contains(each.card()); });
  for (const std::string& card : allgather_name(bootstrap, spare != own.end() ? spare->card() : "")) {
    if (!card.empty()) lacking.emplace(card, 0);
  }
  for (const auto& [card, rank] : lacking) {
    if (std::ranges::count(rails, card, &Candidate::rail) > 0) continue;
    missing.push_back({card, bootstrap.name(rank) + " lacks it, or it is down there", false});
  }
  return rails;
}

}  // namespace fabmark::bootstrap
