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

  /// Receives match on the tag alone: 20 bits of sender, 12 of plan and 16 of tile. Plan 0 is the greeting.
  static transport::Tag tag(int sender, std::uint64_t plan, std::uint64_t tile) {
    return static_cast<transport::Tag>(sender) << 28 | plan << 16 | (tile & 0xFFFF);
  }
  static constexpr std::uint64_t plan_numbers = 0xFFF;

 private:
  static std::unique_ptr<Network> attempt(bootstrap::MpiBootstrap& bootstrap,
                                          const transport::Provider& provider, Duration timeout);
  void greet(bootstrap::MpiBootstrap& bootstrap, Duration timeout);

  std::deque<transport::Operation> greetings_;
  transport::Endpoint endpoint_;
  std::vector<transport::Peer> peers_;
};

}  // namespace fabmark::coll
