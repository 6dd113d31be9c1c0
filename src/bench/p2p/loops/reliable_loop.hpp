#pragma once

#include "bench/p2p/loops/loop.hpp"
#include "bench/p2p/loops/stopwatch.hpp"

namespace fabmark::bench {

/// Transfers between two moments at which nothing is in flight.
struct Round {
  RunPoint point;
  std::uint64_t serial;
  std::uint64_t count;  ///< transfers in each direction that carries any
  std::uint64_t group;  ///< of which this many are started before a wait
  bool verify;          ///< then `count` is at most `group`, and each transfer has a slot of its own

  /// Unchecked transfers share one buffer, as in fabtests, so that the fabric is measured and not the memory.
  std::uint64_t slot(std::uint64_t index) const { return verify ? index : 0; }
};

/// The base of the loops on reliable endpoints. An unchecked batch is one round; a checked one is a round for
/// each group, with the buffers filled before it and compared after it.
class ReliableLoop : public Loop {
 public:
  explicit ReliableLoop(Channel& channel) : channel_(channel) {}

  void handshake() final;
  Totals run(const RunPoint& point, const Batch& batch, Histogram& samples) final;
  void idle() final { channel_.poll(); }
  std::string caveat(const RunPoint& point, bool verify) const override;

 protected:
  virtual void prepare(const Round& round);
  virtual void check(const Round& round, Totals& totals);

  /// Posts the first receives, calls start_together(), and transfers. The client takes a lap for each group.
  virtual void transfer(const Round& round, Stopwatch& watch) = 0;

  /// Holds the client until the server is ready, and starts the clock.
  void start_together(Stopwatch& watch);

  Channel& channel() const { return channel_; }
  const RunConfig& config() const { return channel_.config(); }

 private:
  std::uint64_t group_of(const RunPoint& point, bool verify) const;
  bool checks_inside_clock() const;

  /// Messages that may overtake each other land in any slot, so there all slots of a round hold the same
  /// data.
  std::uint64_t slot_seed(std::uint64_t slot) const {
    return config().sends_messages() && !channel_.endpoint().provider().requirement().ordered ? 0 : slot;
  }
  void run_round(const Round& round, Stopwatch& watch, Totals& totals);

  Channel& channel_;
  std::uint64_t serial_ = 0;
};

/// The bytes that hold one direction's slots.
std::uint64_t slots_size(const RunConfig& config);

}  // namespace fabmark::bench
