#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "bench/harness/trial.hpp"
#include "bench/traffic/patterns.hpp"
#include "coll/runtime/network.hpp"

namespace fabmark::bench {

/// Ping-pongs 8 bytes with each rank that this one has a flow with, one at a time, and answers the others'
/// pings. It has an endpoint of its own: on the load's, it would measure the queue inside the sender, and not
/// the network.
class LatencyProbe {
 public:
  static constexpr std::uint64_t bytes = 8;

  /// All ranks together. From now on the bootstrap's waits answer pings too.
  LatencyProbe(bootstrap::MpiBootstrap& bootstrap, const CommunicatorOptions& options, bool one_node,
               const Flows& flows);
  LatencyProbe(const LatencyProbe&) = delete;
  LatencyProbe& operator=(const LatencyProbe&) = delete;

  /// Pings between these times. Without `samples`, it goes on until each partner has answered once.
  void start(Clock::time_point begin, Clock::time_point end, Histogram* samples);

  /// Answers, and sends the next ping if it is time. True if a message came.
  bool advance();

  /// The rank whose answer is still due, if any is.
  std::optional<bootstrap::Awaited> awaited() const;

  /// This rank's pings since start().
  const Totals& totals() const { return totals_; }

 private:
  struct Ping {
    std::uint32_t from = 0;
    std::uint32_t serial = 0;

    bool operator==(const Ping&) const = default;
  };

  struct Inbox {
    Ping ping;
    transport::Operation operation;
    bool posted = false;
  };

  bool has_arrived(Inbox& inbox, transport::Tag tag);
  bool answer();
  bool take_answer();
  bool has_more_to_ping(Clock::time_point now) const;
  int partner() const { return partners_[totals_.iterations % partners_.size()]; }

  bootstrap::MpiBootstrap& bootstrap_;
  Hook answering_;
  std::vector<int> partners_;
  Clock::time_point begin_;
  Clock::time_point end_;
  Histogram* samples_ = nullptr;
  Totals totals_;
  Ping sent_;
  std::optional<Clock::time_point> sent_at_;

  // The network comes last, so that it closes before the receives that stay posted go away.
  std::array<Inbox, 2> inboxes_;  // for others' pings, and for answers
  transport::MemoryRegion region_;
  std::unique_ptr<coll::Network> network_;
};

}  // namespace fabmark::bench
