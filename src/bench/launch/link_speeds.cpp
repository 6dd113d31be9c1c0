#include "bench/launch/link_speeds.hpp"

#include <set>

#include "topo/cards.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::bench {

LinkSpeeds LinkSpeeds::of_cards(coll::Context& job, std::span<coll::Network* const> networks) {
  const topo::Topology& topology = job.topology();
  LinkSpeeds speeds{std::vector<double>(topology.nodes())};
  // Nodes that --topology has made of one real node have no links of their own.
  if (topology.nodes() == 1 || topology.nodes() != job.placement().topology.nodes()) return speeds;

  std::string own;
  for (coll::Network* network : networks) {
    for (std::size_t rail = 0; rail < network->rails(); ++rail) {
      const transport::Provider& provider = network->rail(rail).provider();
      append_word(own, fmt::format("{}={}", reported_speed(provider), provider.card()));
    }
  }
  const std::vector<std::string> all = job.bootstrap().allgather(own);
  for (int node = 0; node < topology.nodes(); ++node) {
    std::set<std::string_view> cards;
    for (const int rank : topology.node(node)) {
      for (const std::string_view card : words_of(all[rank])) {
        if (cards.insert(card).second) speeds.mb_per_s[node] += parse_real(split(card, '=')[0], 0, 1e18);
      }
    }
  }
  return speeds;
}

double reported_speed(const transport::Provider& provider) {
  for (const topo::Port& port : topo::list_ports()) {
    if (port.name == provider.card() && port.gbit_per_s) return *port.gbit_per_s * 125;
  }
  return static_cast<double>(provider.link_speed()) / 8e6;
}

}  // namespace fabmark::bench
