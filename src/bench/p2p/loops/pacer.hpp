#pragma once

#include <cstdint>

#include "util/clock.hpp"

namespace fabmark::bench {

/// When each transfer of a batch is due under --rate. The times follow from the first alone, so the transfers
/// that a stall has held up are late, and the sender then catches up.
class Pacer {
 public:
  /// `legs` is 2 where a transfer is answered by another, and its latency is half the round trip.
  Pacer(double bits_per_s, std::uint64_t legs) : ns_per_byte_(8e9 / bits_per_s), legs_(legs) {}

  void restart() { booked_ = 0; }

  /// When the next transfer is due. The first of a batch is due at once.
  Clock::time_point book(std::uint64_t bytes, Clock::time_point now = Clock::now()) {
    if (booked_ == 0) first_ = now;
    last_ = end();
    booked_ += bytes;
    return last_;
  }

  /// When the transfer that was booked last was due.
  Clock::time_point last_due() const { return last_; }

  /// When the time of the booked transfers is over.
  Clock::time_point end() const { return first_ + time_for(booked_); }

  Duration time_for(std::uint64_t bytes) const {
    return Duration(static_cast<Duration::rep>(static_cast<double>(bytes) * ns_per_byte_));
  }
  std::uint64_t legs() const { return legs_; }

 private:
  double ns_per_byte_;
  std::uint64_t legs_;
  std::uint64_t booked_ = 0;
  Clock::time_point first_;
  Clock::time_point last_;
};

}  // namespace fabmark::bench
