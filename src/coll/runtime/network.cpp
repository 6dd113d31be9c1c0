#include "coll/runtime/network.hpp"

#include <algorithm>

#include "bootstrap/negotiation.hpp"

namespace fabmark::coll {

std::unique_ptr<Network> Network::open(bootstrap::MpiBootstrap& bootstrap, const CommunicatorOptions& options,
                                       bool one_node, const DeviceHeap* heap) {
  const bootstrap::ProviderRequest request{.requirement = {.tagged = true,
                                                           .ordered = true,
                                                           .shared_memory = one_node,
                                                           .provider = options.provider,
                                                           .fabric = options.fabric,
                                                           .domain = options.domain},
                                           .device = heap != nullptr ? &heap->device() : nullptr,
                                           .staged = heap != nullptr && heap->staged()};
  std::unique_ptr<Network> network;
  std::vector<std::string> passed_over =
      negotiate(bootstrap, request, [&](const transport::Provider& provider, Duration timeout) {
        try {
          bootstrap.together([&] { network = std::make_unique<Network>(provider, bootstrap.size()); });
          network->connect(bootstrap, timeout);
          return std::string();
        } catch (const FabricError& error) {
          bootstrap.wait_policy().forget_endpoint();
          network.reset();
          if (!bootstrap.usable()) throw;
          return std::string(error.what());
        }
      });
  network->passed_over_ = std::move(passed_over);
  return network;
}

void Network::connect(bootstrap::MpiBootstrap& bootstrap, Duration timeout) {
  const std::vector<std::string> addresses = bootstrap.allgather(endpoint_.address());
  bootstrap.together([&] {
    for (int rank = 0; rank < bootstrap.size(); ++rank) {
      peers_.push_back(rank == bootstrap.rank() ? transport::any_peer
                                                : endpoint_.add_peer(addresses[rank], bootstrap.name(rank)));
    }
  });
  bootstrap.wait_policy().while_waiting = [this] { endpoint_.progress(); };
  bootstrap.wait_policy().quiet_time = [this](int rank) {
    return endpoint_.quiet_time(rank < 0 ? transport::any_peer : peer(rank));
  };
  bootstrap.together([&] { handshake(bootstrap, timeout); });
  endpoint_.unlink_shared_memory();
}

/// An empty message round the ring shows that the network carries data. On shm it goes to every rank, after
/// which all have mapped the provider's file.
void Network::handshake(bootstrap::MpiBootstrap& bootstrap, Duration timeout) {
  const int reach = provider().is_shared_memory() ? bootstrap.size() - 1 : std::min(1, bootstrap.size() - 1);
  const auto until = [&](int rank, const auto& done) {
    for (Deadline deadline(timeout, true); !done(); endpoint_.progress()) {
      if (!deadline.idle()) continue;
      fail<FabricError>("{} on {} does not reach {} within {} s{}", provider().name(), provider().domain(),
                        bootstrap.name(rank), in_seconds(timeout), descriptor_shortage());
    }
  };
  for (int distance = 1; distance <= reach; ++distance) {
    const int to = (bootstrap.rank() + distance) % bootstrap.size();
    const int from = (bootstrap.rank() + bootstrap.size() - distance) % bootstrap.size();
    transport::Operation& receive = handshakes_.emplace_back();
    transport::Operation& send = handshakes_.emplace_back();
    until(from, [&] { return endpoint_.post_receive({}, {}, peer(from), tag(from, 0, 0), receive); });
    until(to, [&] { return endpoint_.post_send({}, {}, peer(to), tag(bootstrap.rank(), 0, 0), send); });
    until(from, [&] { return receive.done(); });
    until(to, [&] { return send.done(); });
  }
}

}  // namespace fabmark::coll
