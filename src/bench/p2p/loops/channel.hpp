#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "bench/p2p/loops/buffers.hpp"
#include "bench/p2p/loops/config.hpp"
#include "bench/p2p/loops/pacer.hpp"
#include "bootstrap/bootstrap.hpp"
#include "transport/endpoint.hpp"
#include "util/deadline.hpp"
#include "util/memory.hpp"

namespace fabmark::bench {

/// One side of a two-host run: an endpoint with one peer, its buffers, and transfers that wait for room.
/// Every wait keeps the provider running and ends at the timeout. Nothing allocates after connect().
class Channel {
 public:
  using Bytes = transport::Endpoint::Bytes;
  using ConstBytes = transport::Endpoint::ConstBytes;

  /// What a wait is for. Under `-c sread` or `-c fd` it can sleep on transmits or receives, but not on room.
  enum class Awaiting { room, transmits, receives };

  /// Throws a UsageError if the config is beyond the provider's limits. Payloads are on `device`, if given.
  Channel(const transport::Provider& provider, const RunConfig& config, Side side,
          bootstrap::Activity& activity, compute::Device* device = nullptr);

  /// Lowers the config's largest size. Call it before connect().
  void limit_size(std::uint64_t bytes) { config_.largest = std::min(config_.largest, bytes); }

  void connect(std::string_view address, const std::string& label, const BufferSizes& sizes,
               Duration timeout);

  /// The buffer that the peer may reach, and the peer's.
  const transport::MemoryRegion& exposed() const {
    return config_.is_rma(RmaOp::read) ? outgoing_region_ : incoming_region_;
  }
  void set_remote(std::uint64_t address, std::uint64_t key) { remote_ = {peer_, address, key}; }

  transport::Endpoint& endpoint() { return endpoint_; }
  const transport::Endpoint& endpoint() const { return endpoint_; }
  const RunConfig& config() const { return config_; }
  Side side() const { return side_; }
  bool is_client() const { return side_ == Side::client; }
  Duration timeout() const { return timeout_; }
  void set_timeout(Duration timeout) { timeout_ = timeout; }

  /// How long this side may plan to give no sign of life: well within the timeouts of both sides.
  Duration longest_pause() const { return std::min(timeout_, config_.server_timeout) / 8; }
  Duration quiet_time() const { return endpoint_.quiet_time(peer_); }

  /// For the next loop, between batches. The buffers must suit every pattern and side that is used.
  void switch_to(Pattern pattern, Side side) { config_.pattern = pattern, side_ = side; }

  void set_wait(Wait wait) { config_.wait = wait; }  ///< between spin and yield

  /// The payload that this side offers, in bit/s. pace() then waits until a transfer of `bytes` is due.
  void set_rate(double bits_per_s) { pacer_.emplace(bits_per_s, config_.takes_turns() ? 2 : 1); }
  const Pacer* pacer() const { return pacer_ ? &*pacer_ : nullptr; }
  void pace(std::uint64_t bytes) {
    if (pacer_) [[unlikely]]
      await_time(pacer_->book(bytes));
  }

  /// Call after a batch: it waits out the last transfer's time, and the next batch starts afresh.
  void finish_pacing();

  Buffers& buffers() { return buffers_; }
  compute::Device* device() const { return device_; }

  /// Whether payloads are on a device that the provider cannot reach.
  bool is_staged() const { return device_ != nullptr && !endpoint_.provider().requirement().device_memory; }

  /// The sends, and the receives, that may be outstanding beside signals.
  std::size_t most_in_flight() const;

  /// The longest payload that is injected, if any is.
  std::optional<std::uint64_t> inject_limit() const { return inject_limit_; }

  /// The buffers, cut into slots for payloads of `bytes`.
  static std::uint64_t stride(std::uint64_t bytes, std::uint64_t prefix);
  Bytes outgoing(std::uint64_t slot, std::uint64_t bytes) const {
    return slot_of(buffers_.outgoing, slot, bytes);
  }
  Bytes incoming(std::uint64_t slot, std::uint64_t bytes) const {
    return slot_of(buffers_.incoming, slot, bytes);
  }

  /// With `more`, the caller posts another transfer of the same kind next. --use-fi-more tells the provider.
  void send(ConstBytes data, bool more = false);
  void receive(Bytes room, bool more = false);

  /// A control message of under 128 bytes, between batches.
  void send_control(std::string_view bytes);
  std::string receive_control();

  /// An empty message.
  void signal();
  void expect_signal() { receive(buffers_.incoming.registered.bytes().first(0)); }

  /// Between the same slot on both sides.
  void write(std::uint64_t slot, std::uint64_t bytes, transport::WriteOptions options = {});
  void read(std::uint64_t slot, std::uint64_t bytes, bool more = false);
  void atomic(transport::AtomicKind kind, const transport::AtomicBuffers& local, std::uint64_t slot,
              std::uint64_t bytes);

  /// Waits for all that have been posted.
  void await_transmits();

  /// Waits for the oldest `count` that have not been waited for. A counter cannot tell which receives are
  /// done, so with counters no later message may be on its way.
  void await_receives(std::uint64_t count);

  /// Polls seldom while a count of arrivals is far from `total`, on a provider where that helps the sender.
  void poll_rarely_until(const std::uint64_t& arrived, std::uint64_t total);

  const transport::Operation& last_transmit() const {
    return transmits_[(transmits_used_ - 1) & (transmits_.size() - 1)];
  }

  /// The receive that await_receives(1) would wait for.
  const transport::Operation& next_receive() const {
    return receives_[receives_taken_ & (receives_.size() - 1)];
  }

  /// Polls the provider once, asleep for a moment if the config and `awaiting` allow. True if anything
  /// finished.
  bool poll(Awaiting awaiting = Awaiting::room);

  template <class Condition>
  void until(const Condition& holds, Awaiting awaiting = Awaiting::room) {
    for (Deadline deadline(timeout_, config_.wait == Wait::yield); !holds();) {
      if (poll(awaiting)) {
        deadline.restart();
      } else if (activity_.peer_gone || ((sleeps(awaiting) ? deadline.expired() : deadline.idle()) &&
                                         !deadline.extend(quiet_time()))) {
        give_up();
      }
    }
  }

  [[noreturn]] void give_up() const;

 private:
  Bytes slot_of(const Buffers::Direction& area, std::uint64_t slot, std::uint64_t bytes) const {
    const std::uint64_t prefix = endpoint_.limits().prefix;
    return {area.payloads.data() + slot * stride(bytes, prefix) + prefix, bytes};
  }
  bool sleeps(Awaiting awaiting) const { return config_.sleeps() && awaiting != Awaiting::room; }
  std::optional<transport::Tag> tag() const { return config_.tagged ? std::optional(1) : std::nullopt; }
  bool injects(std::uint64_t bytes) const { return inject_limit_ && bytes <= *inject_limit_; }
  transport::Operation& next_transmit();
  void await_time(Clock::time_point time);
  bool defers_transmit(bool more) const;
  template <class Post>
  void post(const Post& attempt);

  RunConfig config_;
  Side side_;
  bootstrap::Activity& activity_;
  compute::Device* device_;
  Duration timeout_{};
  std::optional<std::uint64_t> inject_limit_;
  bool shared_memory_;
  std::optional<Pacer> pacer_;
  transport::Peer peer_ = transport::any_peer;
  transport::RemoteMemory remote_;
  std::uint64_t transmits_used_ = 0;
  std::uint64_t receives_taken_ = 0;

  // The endpoint comes last, so that it closes before anything that it may still point to.
  Buffers buffers_;
  std::vector<transport::Operation> transmits_;
  std::vector<transport::Operation> receives_;
  transport::MemoryRegion outgoing_region_;
  transport::MemoryRegion incoming_region_;
  transport::Endpoint endpoint_;
};

}  // namespace fabmark::bench
