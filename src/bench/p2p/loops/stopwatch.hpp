#pragma once

#include <cstdint>

#include "bench/harness/trial.hpp"
#include "bench/p2p/loops/pacer.hpp"

namespace fabmark::bench {

/// Divides a timed interval into samples that add up to it exactly. With a pacer, a sample is instead the
/// latency of the last transfer, from when that was due.
class Stopwatch {
 public:
  /// Without `samples` it only adds up the time.
  explicit Stopwatch(Histogram* samples = nullptr, const Pacer* pacer = nullptr)
      : samples_(samples), pacer_(pacer) {}

  void start(Clock::time_point now = Clock::now()) {
    if (began_ == Clock::time_point()) began_ = now;
    last_ = now;
  }

  /// Ends a sample that `transfers` share, and starts the next.
  void lap(std::uint64_t transfers, Clock::time_point now = Clock::now()) {
    const Duration time = now - (pacer_ != nullptr ? pacer_->last_due() : last_);
    const std::uint64_t sharing = pacer_ != nullptr ? pacer_->legs() : transfers;
    if (samples_ != nullptr) samples_->add(now - time, time, sharing);
    if (pacer_ != nullptr) latencies_ += time * transfers / sharing;
    elapsed_ += now - last_;
    last_ = now;
  }

  /// A ping-pong reads the clock just after each send, while it would only be waiting. That leaves a lone
  /// send at the start and a lone wait at the end: the first is set aside, and joins the second.
  void set_aside(Clock::time_point now = Clock::now()) {
    aside_ = now - last_;
    last_ = now;
  }
  void last_lap(std::uint64_t transfers, Clock::time_point now = Clock::now()) {
    lap(transfers, now + aside_);
    last_ = now;
  }

  Duration elapsed() const { return elapsed_; }

  /// Sets the times of `totals`. A paced batch lasts at least as long as its transfers were given.
  void set_times(Totals& totals) const {
    totals.began = began_;
    totals.ended = pacer_ != nullptr ? std::max(last_, pacer_->end()) : last_;
    totals.elapsed = pacer_ != nullptr ? totals.ended - began_ : elapsed_;
    totals.transfer_time = pacer_ != nullptr ? latencies_ : elapsed_;
  }

 private:
  Histogram* samples_;
  const Pacer* pacer_;
  Clock::time_point began_;
  Clock::time_point last_;
  Duration aside_{};
  Duration elapsed_{};
  Duration latencies_{};
};

}  // namespace fabmark::bench
