#pragma once

#include <memory>
#include <string>

#include "bench/harness/trial.hpp"
#include "bench/p2p/loops/channel.hpp"

namespace fabmark::bench {

/// A pattern of transfers. Both sides make the same calls in the same order, and each does its part.
class Loop {
 public:
  virtual ~Loop() = default;

  /// The first transfer each way, which makes the provider's connections.
  virtual void handshake() = 0;

  /// The client's totals have the counts and the time. The server's have only what its checks found.
  virtual Totals run(const RunPoint& point, const Batch& batch, Histogram& samples) = 0;

  /// Call again and again between batches, as the peer may still need this side's provider.
  virtual void idle() = 0;

  /// A note for the row on how it was measured, or an empty text.
  virtual std::string caveat(const RunPoint& point, bool verify) const = 0;
};

/// The buffers that a side needs for sizes up to `config.largest`.
BufferSizes buffer_sizes_for(const RunConfig& config, Side side, const transport::ProviderLimits& limits);

BufferSizes datagram_buffer_sizes(const RunConfig& config, const transport::ProviderLimits& limits);

/// Slots that each atomic operation needs at its origin: operand, compare and result.
inline constexpr std::uint64_t atomic_buffers = 3;

/// The loop for the channel's config. Call it once the channel is connected.
std::unique_ptr<Loop> make_loop(Channel& channel);

std::unique_ptr<Loop> make_two_sided_loop(Channel& channel);  ///< ping-pong, acknowledged windows and streams
std::unique_ptr<Loop> make_one_sided_loop(Channel& channel);  ///< reads, confirmed writes and atomics
std::unique_ptr<Loop> make_datagram_loop(Channel& channel);   ///< on an endpoint that may lose any message

}  // namespace fabmark::bench
