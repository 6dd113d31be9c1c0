#include "coll/runtime/rail.hpp"

#include <algorithm>

namespace fabmark::coll {

void Rail::add_peers(bootstrap::MpiBootstrap& bootstrap) {
  const std::vector<std::string> addresses = bootstrap.allgather(endpoint_.address());
  bootstrap.together([&] {
    for (int rank = 0; rank < bootstrap.size(); ++rank) {
      peers_.push_back(rank == bootstrap.rank() ? transport::any_peer
                                                : endpoint_.add_peer(addresses[rank], bootstrap.name(rank)));
    }
  });
}

/// An empty message round the ring is enough. On shm it goes to every rank, after
/// which all have mapped the provider's file.
void Rail::handshake(bootstrap::MpiBootstrap& bootstrap, Duration timeout) {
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
