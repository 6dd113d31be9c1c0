#include "collective/network.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/deadline.hpp"
#include "core/error.hpp"

namespace fabmark {
namespace {

/// How long an interface gets to connect while others remain to be tried.
constexpr Duration trial_timeout = std::chrono::seconds(3);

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

std::unique_ptr<Network> Network::open(Team& team, const CommunicatorOptions& options, bool one_node) {
  const bool one_host = team.all(team.host(team.rank()) == team.host(0));
  std::vector<Provider> mine;
  team.together([&] { mine = candidates_for(options, one_host, one_node); });

  const std::int64_t proposals = team.reduce(team.rank() == 0 ? std::ssize(mine) : 0, MPI_MAX);
  std::set<std::string> dead_ends;
  std::string reasons;
  for (std::int64_t index = 0; index < proposals; ++index) {
    const Provider* provider = counterpart(team, mine, index);
    if (!team.all(provider != nullptr)) continue;
    if (team.all(dead_ends.contains(provider->address())) ||
        hosts_share_an_address(team, provider->address()))
      continue;
    try {
      const bool last = index + 1 == proposals;
      return attempt(team, *provider,
                     last || one_host ? options.timeout : std::min(options.timeout, trial_timeout));
    } catch (const FabricError& error) {
      if (!team.usable()) throw;
      if (provider->uses_kernel_sockets()) dead_ends.insert(provider->address());
      reasons += fmt::format("; {}", error.what());
    }
  }
  fail<FabricError>(
      "no provider connects all ranks{}. Name one and its interface (-p, -d), and check firewalls", reasons);
}

std::unique_ptr<Network> Network::attempt(Team& team, const Provider& provider, Duration timeout) {
  std::unique_ptr<Network> network;
  std::string address;
  team.together([&] {
    network = std::make_unique<Network>(provider, team.size());
    address = network->endpoint_.address();
  });
  const std::vector<std::string> addresses = team.allgather(address);
  team.together([&] {
    for (int rank = 0; rank < team.size(); ++rank) {
      network->peers_.push_back(
          rank == team.rank() ? any_peer : network->endpoint_.add_peer(addresses[rank], team.name(rank)));
    }
  });

  team.patience().meanwhile = [&endpoint = network->endpoint_] { endpoint.progress(); };
  try {
    team.together([&] { network->greet(team, timeout); });
  } catch (...) {
    team.patience().meanwhile = nullptr;
    throw;
  }
  network->endpoint_.unlink_shared_memory();
  return network;
}

/// An empty message round the ring shows that the network carries data. On shm it goes to every rank, after
/// which all have mapped the provider's file.
void Network::greet(Team& team, Duration timeout) {
  const int reach = provider().is_shared_memory() ? team.size() - 1 : std::min(1, team.size() - 1);
  const auto until = [&](int rank, const auto& done) {
    for (Deadline deadline(timeout, true); !done(); endpoint_.progress()) {
      if (!deadline.idle()) continue;
      fail<FabricError>("{} on {} does not reach {} within {} s", provider().name(), provider().domain(),
                        team.name(rank), in_seconds(timeout));
    }
  };
  for (int distance = 1; distance <= reach; ++distance) {
    const int to = (team.rank() + distance) % team.size();
    const int from = (team.rank() + team.size() - distance) % team.size();
    Operation& receive = greetings_.emplace_back();
    Operation& send = greetings_.emplace_back();
    until(from, [&] { return endpoint_.post_receive({}, {}, peer(from), tag(from, 0, 0), receive); });
    until(to, [&] { return endpoint_.post_send({}, {}, peer(to), tag(team.rank(), 0, 0), send); });
    until(from, [&] { return receive.done(); });
    until(to, [&] { return send.done(); });
  }
}

}  // namespace fabmark
