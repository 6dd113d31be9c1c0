#include "coll/runtime/network.hpp"

#include <algorithm>
#include <set>

#include "coll/runtime/interfaces.hpp"
#include "util/deadline.hpp"
#include "util/error.hpp"

namespace fabmark::coll {
namespace {

/// How long an interface gets to connect while others remain to be tried.
constexpr Duration trial_timeout = std::chrono::seconds(3);

}  // namespace

std::unique_ptr<Network> Network::open(bootstrap::MpiBootstrap& bootstrap, const CommunicatorOptions& options,
                                       bool one_node, const DeviceHeap* heap) {
  const bool one_host = bootstrap.all(bootstrap.host(bootstrap.rank()) == bootstrap.host(0));
  Interfaces interfaces(bootstrap, options, one_node);
  std::set<std::string> dead_ends;
  std::string reasons;
  while (const transport::Provider* provider = interfaces.next()) {
    if (bootstrap.all(dead_ends.contains(provider->address()))) continue;
    try {
      const bool patient = interfaces.exhausted() || one_host;
      return attempt(bootstrap, heap != nullptr ? heap->agree_on_path(bootstrap, *provider) : *provider,
                     patient ? options.timeout : std::min(options.timeout, trial_timeout));
    } catch (const FabricError& error) {
      if (!bootstrap.usable()) throw;
      if (provider->uses_kernel_sockets()) dead_ends.insert(provider->address());
      reasons += fmt::format("; {}", error.what());
    }
  }
  fail<FabricError>(
      "no provider connects all ranks{}. Name one and its interface (-p, -d), and check firewalls", reasons);
}

std::unique_ptr<Network> Network::attempt(bootstrap::MpiBootstrap& bootstrap,
                                          const transport::Provider& provider, Duration timeout) {
  std::unique_ptr<Network> network;
  std::string address;
  bootstrap.together([&] {
    network = std::make_unique<Network>(provider, bootstrap.size());
    address = network->endpoint_.address();
  });
  const std::vector<std::string> addresses = bootstrap.allgather(address);
  bootstrap.together([&] {
    for (int rank = 0; rank < bootstrap.size(); ++rank) {
      network->peers_.push_back(rank == bootstrap.rank()
                                    ? transport::any_peer
                                    : network->endpoint_.add_peer(addresses[rank], bootstrap.name(rank)));
    }
  });

  bootstrap.wait_policy().while_waiting = [&endpoint = network->endpoint_] { endpoint.progress(); };
  try {
    bootstrap.together([&] { network->greet(bootstrap, timeout); });
  } catch (...) {
    bootstrap.wait_policy().while_waiting = nullptr;
    throw;
  }
  network->endpoint_.unlink_shared_memory();
  return network;
}

/// An empty message round the ring shows that the network carries data. On shm it goes to every rank, after
/// which all have mapped the provider's file.
void Network::greet(bootstrap::MpiBootstrap& bootstrap, Duration timeout) {
  const int reach = provider().is_shared_memory() ? bootstrap.size() - 1 : std::min(1, bootstrap.size() - 1);
  const auto until = [&](int rank, const auto& done) {
    for (Deadline deadline(timeout, true); !done(); endpoint_.progress()) {
      if (!deadline.idle()) continue;
      fail<FabricError>("{} on {} does not reach {} within {} s", provider().name(), provider().domain(),
                        bootstrap.name(rank), in_seconds(timeout));
    }
  };
  for (int distance = 1; distance <= reach; ++distance) {
    const int to = (bootstrap.rank() + distance) % bootstrap.size();
    const int from = (bootstrap.rank() + bootstrap.size() - distance) % bootstrap.size();
    transport::Operation& receive = greetings_.emplace_back();
    transport::Operation& send = greetings_.emplace_back();
    until(from, [&] { return endpoint_.post_receive({}, {}, peer(from), tag(from, 0, 0), receive); });
    until(to, [&] { return endpoint_.post_send({}, {}, peer(to), tag(bootstrap.rank(), 0, 0), send); });
    until(from, [&] { return receive.done(); });
    until(to, [&] { return send.done(); });
  }
}

}  // namespace fabmark::coll
