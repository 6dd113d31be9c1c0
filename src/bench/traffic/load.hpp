#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "bench/p2p/loops/payload.hpp"
#include "bench/p2p/loops/stopwatch.hpp"
#include "bench/traffic/patterns.hpp"
#include "coll/runtime/context.hpp"

namespace fabmark::bench {

/// One rank's ends of a pattern's flows, all on one endpoint for each rail and in one thread. A channel for
/// each flow, as between two hosts, would give the root of an incast an endpoint and a thread for every node.
///
/// The receiver leads: it posts a window of receives and gives the sender credit for them. So no message
/// comes unexpected, each flow goes at its own speed, and the receiver can end a batch at a given time with
/// nothing left posted.
class Load {
 public:
  /// One flow that reaches this rank, in the last batch.
  struct Arrivals {
    std::size_t index;        ///< among the pattern's flows
    std::uint64_t count = 0;  ///< up to the first arrival after the batch's end
    Clock::time_point last;
    std::uint64_t wrong = 0;  ///< bytes
  };

  /// Without `verify` each flow has one buffer, so a batch that is checked sends one message at a time.
  Load(coll::Context& context, const Flows& flows, std::uint64_t bytes, std::uint64_t window, bool verify);

  /// Posts the first receives of a batch of `count` messages in each flow, or of as many as fit before its
  /// end.
  void prepare(std::optional<std::uint64_t> count, bool verify);

  /// Lets the senders go. Each window of a flow is a sample, and so is the part of one with which it ends.
  void start(Clock::time_point begin, Clock::time_point end, Histogram* samples);

  /// Takes what has completed, and posts what can be posted. Throws once a flow has been silent for the
  /// timeout.
  void advance(Clock::time_point now);

  /// A rank and rail that this rank still waits for in this batch, if there is any.
  std::optional<bootstrap::Awaited> awaited() const;

  std::vector<Arrivals> arrivals() const;

 private:
  struct Credit {
    std::uint64_t messages = 0;  ///< since the start of the batch
    std::uint64_t is_last = 0;
  };

  struct End {
    Flow flow;
    std::size_t index;  ///< among the pattern's flows
    Credit* credit;     ///< the message that is under way
    std::byte* slots;
    std::deque<transport::Operation> operations;
    transport::Operation credit_operation;
    Credit given;
    bool awaits_credit = false;
    std::uint64_t posted = 0;
    std::uint64_t done = 0;
    std::uint64_t sampled = 0;  ///< messages in the samples so far
    std::uint64_t done_at_last_look = 0;
    Deadline silence{Duration::max()};
    Arrivals arrivals;
    Stopwatch watch;
  };

  void advance_sender(End& end);
  void advance_receiver(End& end, Clock::time_point now);
  void take_arrivals(End& end, Clock::time_point now);
  void require_alive(End& end);
  void give_credit(End& end, bool is_last);
  std::span<std::byte> slot(const End& end, std::uint64_t message) const;
  Payload payload(const End& end, std::uint64_t message) const;
  transport::Operation& operation(End& end, std::uint64_t message) const {
    return end.operations[message % window_];
  }

  bootstrap::Bootstrap& bootstrap_;
  coll::Network& network_;
  int rank_;
  std::uint64_t bytes_;
  std::uint64_t slots_;  // for each flow
  std::uint64_t longest_window_;
  Pages memory_;
  coll::RailRegions regions_;
  std::deque<End> ends_;

  // Of the batch.
  std::uint64_t serial_ = 0;
  std::uint64_t window_ = 1;
  std::uint64_t count_ = 0;
  bool verify_ = false;
  bool started_ = false;
  Clock::time_point end_;
  Clock::time_point next_look_;  // for silent flows
};

}  // namespace fabmark::bench
