#include "coll/runtime/network.hpp"

#include <algorithm>
#include <set>

#include "coll/runtime/interfaces.hpp"
#include "util/deadline.hpp"
#include "util/error.hpp"

namespace fabmark {
namespace {

/// How long an interface gets to connect while others remain to be tried.
constexpr Duration trial_timeout = std::chrono::seconds(3);

}  // namespace

std::unique_ptr<Network> Network::open(Team& team, const CommunicatorOptions& options, bool one_node,
                                       const DeviceHeap* heap) {
  const bool one_host = team.all(team.host(team.rank()) == team.host(0));
  Interfaces interfaces(team, options, one_node);
  std::set<std::string> dead_ends;
  std::string reasons;
  while (const Provider* provider = interfaces.next()) {
    if (team.all(dead_ends.contains(provider->address()))) continue;
    try {
      const bool patient = interfaces.exhausted() || one_host;
      return attempt(team, heap != nullptr ? heap->agree_on_path(team, *provider) : *provider,
                     patient ? options.timeout : std::min(options.timeout, trial_timeout));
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
