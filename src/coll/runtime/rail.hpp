#pragma once

#include <deque>
#include <vector>

#include "bootstrap/mpi_bootstrap.hpp"
#include "transport/endpoint.hpp"

namespace fabmark::coll {

/// One card or interface on each rank: an endpoint that knows those of all the other ranks.
class Rail {
 public:
  Rail(const transport::Provider& provider, std::size_t ranks) : endpoint_(provider, {.peers = ranks}) {}

  /// All ranks together exchange their addresses.
  void add_peers(bootstrap::MpiBootstrap& bootstrap);

  /// All ranks together show that the rail carries data, or throw FabricError.
  void handshake(bootstrap::MpiBootstrap& bootstrap, Duration timeout);

  transport::Endpoint& endpoint() { return endpoint_; }
  const transport::Provider& provider() const { return endpoint_.provider(); }
  transport::Peer peer(int rank) const { return peers_[rank]; }

  /// Receives match on the tag alone: 20 bits of sender, 12 of plan and 16 of tile. Plan 0 is the handshake.
  static transport::Tag tag(int sender, std::uint64_t plan, std::uint64_t tile) {
    return static_cast<transport::Tag>(sender) << 28 | plan << 16 | (tile & 0xFFFF);
  }
  static constexpr std::uint64_t plan_numbers = 0xFFF;

 private:
  std::deque<transport::Operation> handshakes_;
  transport::Endpoint endpoint_;
  std::vector<transport::Peer> peers_;
};

}  // namespace fabmark::coll
