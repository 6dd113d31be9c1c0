#pragma once

#include <cstdint>

#include "bench/harness/histogram.hpp"

namespace fabmark::bench {

/// Cuts a timed stretch into samples that add up to it exactly.
class Stopwatch {
 public:
  /// Without `samples` it only adds up the time.
  explicit Stopwatch(Histogram* samples = nullptr) : samples_(samples) {}

  void start(Clock::time_point now = Clock::now()) { last_ = now; }

  /// Ends a sample that `transfers` share, and starts the next.
  void lap(std::uint64_t transfers, Clock::time_point now = Clock::now()) {
    if (samples_ != nullptr) samples_->add(now - last_, transfers);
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
  }

  Duration elapsed() const { return elapsed_; }

 private:
  Histogram* samples_;
  Clock::time_point last_;
  Duration aside_{};
  Duration elapsed_{};
};

}  // namespace fabmark::bench
