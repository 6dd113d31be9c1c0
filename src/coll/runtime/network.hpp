#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "bootstrap/mpi_bootstrap.hpp"
#include "coll/runtime/device_heap.hpp"
#include "fabmark/options.hpp"
#include "transport/endpoint.hpp"

namespace fabmark::coll {

/// One endpoint on each rank, all of the same provider, each knowing all the others.
class Network {
 public:
  /// All ranks together take the fastest provider and interface over which they reach each other.
  /// With `heap`, it has FI_HMEM if it can reach the device of every rank.
  static std::unique_ptr<Network> open(bootstrap::MpiBootstrap& bootstrap, const CommunicatorOptions& options,
                                       bool one_node, const DeviceHeap* heap);

  explicit Network(const transport::Provider& provider, std::size_t ranks)
      : endpoint_(provider, {.peers = ranks}) {}

  transport::Endpoint& endpoint() { return endpoint_; }
  const transport::Provider& provider() const { return endpoint_.provider(); }
  transport::Peer peer(int rank) const { return peers_[rank]; }

  /// Why each faster provider or card was passed over.
  const std::vector<std::string>& passed_over() const { return passed_over_; }

  /// Receives match on the tag alone: 20 bits of sender, 12 of plan and 16 of tile. Plan 0 is the handshake.
  static transport::Tag tag(int sender, std::uint64_t plan, std::uint64_t tile) {
    return static_cast<transport::Tag>(sender) << 28 | plan << 16 | (tile & 0xFFFF);
  }
  static constexpr std::uint64_t plan_numbers = 0xFFF;

 private:
  void connect(bootstrap::MpiBootstrap& bootstrap, Duration timeout);
  void handshake(bootstrap::MpiBootstrap& bootstrap, Duration timeout);

  std::vector<std::string> passed_over_;
  std::deque<transport::Operation> handshakes_;
  transport::Endpoint endpoint_;
  std::vector<transport::Peer> peers_;
};

}  // namespace fabmark::coll
