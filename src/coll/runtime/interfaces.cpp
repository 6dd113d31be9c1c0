#include "coll/runtime/interfaces.hpp"

#include <algorithm>
#include <map>

#include "util/error.hpp"

namespace fabmark {
namespace {

bool reaches_other_hosts(const Provider& provider) {
  const std::string address = provider.address();
  return !address.starts_with("127.") && address != "::1" && !address.starts_with("fe80:");
}

std::vector<Provider> candidates_for(const CommunicatorOptions& options, bool one_host, bool one_node) {
  const bool named_interface = !options.fabric.empty() || !options.domain.empty();
  std::vector<Provider> found =
      require_providers({.tagged = true,
                         .ordered = true,
                         .shared_memory = one_node,
                         .provider = options.provider,
                         .fabric = options.fabric,
                         .domain = options.domain,
                         .address = one_host && !named_interface ? "127.0.0.1" : ""});
  if (!one_host) std::erase_if(found, [](const Provider& each) { return !reaches_other_hosts(each); });
  if (found.empty()) fail<UsageError>("no matching provider has an interface that leads to other hosts");
  return found;
}

/// This rank's way onto the network of rank 0's candidate: the same subnet or, behind a router, interface.
const Provider* counterpart(Team& team, const std::vector<Provider>& mine, std::size_t index) {
  const Provider& proposed = mine[std::min(index, mine.size() - 1)];
  const std::string name = team.broadcast(proposed.name());
  const std::string fabric = team.broadcast(proposed.fabric());
  const std::string domain = team.broadcast(proposed.domain());
  const bool ipv6 = team.broadcast(proposed.address()).find(':') != std::string::npos;

  const Provider* best = nullptr;
  int best_score = -1;
  for (const Provider& each : mine) {
    if (each.name() != name || (each.address().find(':') != std::string::npos) != ipv6) continue;
    const int score = (each.fabric() == fabric ? 2 : 0) + (each.domain() == domain ? 1 : 0);
    if (score > best_score) std::tie(best, best_score) = std::pair(&each, score);
  }
  return best;
}

/// A container bridge has the same address on every host, and leads nowhere.
bool hosts_share_an_address(Team& team, const std::string& own) {
  const std::vector<std::string> addresses = team.allgather(own);
  std::map<std::string_view, std::string_view> owners;
  for (int rank = 0; rank < team.size(); ++rank) {
    if (addresses[rank].empty()) continue;
    if (owners.emplace(addresses[rank], team.host(rank)).first->second != team.host(rank)) return true;
  }
  return false;
}

}  // namespace

Interfaces::Interfaces(Team& team, const CommunicatorOptions& options, bool one_node) : team_(team) {
  const bool one_host = team.all(team.host(team.rank()) == team.host(0));
  team.together([&] { mine_ = candidates_for(options, one_host, one_node); });
  proposals_ = team.reduce(team.rank() == 0 ? std::ssize(mine_) : 0, MPI_MAX);
}

const Provider* Interfaces::next() {
  while (!exhausted()) {
    const Provider* provider = counterpart(team_, mine_, index_++);
    if (team_.all(provider != nullptr) && !hosts_share_an_address(team_, provider->address()))
      return provider;
  }
  return nullptr;
}

}  // namespace fabmark
