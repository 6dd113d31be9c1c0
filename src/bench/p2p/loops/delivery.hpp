#pragma once

#include <memory>
#include <string>

#include "bench/p2p/loops/reliable_loop.hpp"

namespace fabmark::bench {

/// How a group of payloads reaches the peer, and how the peer learns that all of it has landed.
class Delivery {
 public:
  explicit Delivery(Channel& channel) : channel_(channel) {}
  virtual ~Delivery() = default;

  /// Runs after the buffers are filled, before the peer may send.
  virtual void prepare(const Round& /*round*/) {}

  virtual void send(const Round& round, std::uint64_t count) = 0;
  virtual void expect(const Round& round, std::uint64_t count) = 0;
  virtual void await(const Round& round, std::uint64_t count) = 0;

  /// Waits until all that this side has sent is complete.
  void await_sent() { channel_.await_transmits(); }

  /// Posts the receive for a signal that follows all expected payloads. Wait for it only after await().
  virtual void expect_signal_behind() { channel_.expect_signal(); }

  /// Adds what it found wrong during the round. True if that covers the payloads too.
  virtual bool report(Totals& /*tally*/) { return false; }

 protected:
  Channel& channel_;
};

/// Messages, writes, writes with data or polled writes, as the channel's config says.
std::unique_ptr<Delivery> make_delivery(Channel& channel);

/// Messages between device buffers that the channel's provider cannot reach.
std::unique_ptr<Delivery> make_staged_delivery(Channel& channel);

}  // namespace fabmark::bench
