#include "coll/runtime/interfaces.hpp"

#include <algorithm>
#include <map>

#include "util/error.hpp"

namespace fabmark::coll {
namespace {

bool reaches_other_hosts(const transport::Provider& provider) {
  const std::string address = provider.address();
  return !address.starts_with("127.") && address != "::1" && !address.starts_with("fe80:");
}

std::vector<transport::Provider> candidates_for(const CommunicatorOptions& options, bool one_host,
                                                bool one_node) {
  const bool named_interface = !options.fabric.empty() || !options.domain.empty();
  std::vector<transport::Provider> found =
      transport::require_providers({.tagged = true,
                                    .ordered = true,
                                    .shared_memory = one_node,
                                    .provider = options.provider,
                                    .fabric = options.fabric,
                                    .domain = options.domain,
                                    .address = one_host && !named_interface ? "127.0.0.1" : ""});
  if (!one_host)
    std::erase_if(found, [](const transport::Provider& each) { return !reaches_other_hosts(each); });
  if (found.empty()) fail<UsageError>("no matching provider has an interface that leads to other hosts");
  return found;
}

/// This rank's way onto the network of rank 0's candidate: the same subnet or, behind a router, interface.
const transport::Provider* counterpart(bootstrap::MpiBootstrap& bootstrap,
                                       const std::vector<transport::Provider>& mine, std::size_t index) {
  const transport::Provider& proposed = mine[std::min(index, mine.size() - 1)];
  const std::string name = bootstrap.broadcast(proposed.name());
  const std::string fabric = bootstrap.broadcast(proposed.fabric());
  const std::string domain = bootstrap.broadcast(proposed.domain());
  const bool ipv6 = bootstrap.broadcast(proposed.address()).find(':') != std::string::npos;

  const transport::Provider* best = nullptr;
  int best_score = -1;
  for (const transport::Provider& each : mine) {
    if (each.name() != name || (each.address().find(':') != std::string::npos) != ipv6) continue;
    const int score = (each.fabric() == fabric ? 2 : 0) + (each.domain() == domain ? 1 : 0);
    if (score > best_score) std::tie(best, best_score) = std::pair(&each, score);
  }
  return best;
}

/// A container bridge has the same address on every host, and leads nowhere.
bool hosts_share_an_address(bootstrap::MpiBootstrap& bootstrap, const std::string& own) {
  const std::vector<std::string> addresses = bootstrap.allgather(own);
  std::map<std::string_view, std::string_view> owners;
  for (int rank = 0; rank < bootstrap.size(); ++rank) {
    if (addresses[rank].empty()) continue;
    if (owners.emplace(addresses[rank], bootstrap.host(rank)).first->second != bootstrap.host(rank))
      return true;
  }
  return false;
}

}  // namespace

Interfaces::Interfaces(bootstrap::MpiBootstrap& bootstrap, const CommunicatorOptions& options, bool one_node)
    : bootstrap_(bootstrap) {
  const bool one_host = bootstrap.all(bootstrap.host(bootstrap.rank()) == bootstrap.host(0));
  bootstrap.together([&] { mine_ = candidates_for(options, one_host, one_node); });
  proposals_ = bootstrap.reduce(bootstrap.rank() == 0 ? std::ssize(mine_) : 0, MPI_MAX);
}

const transport::Provider* Interfaces::next() {
  while (!exhausted()) {
    const transport::Provider* provider = counterpart(bootstrap_, mine_, index_++);
    if (bootstrap_.all(provider != nullptr) && !hosts_share_an_address(bootstrap_, provider->address()))
      return provider;
  }
  return nullptr;
}

}  // namespace fabmark::coll
