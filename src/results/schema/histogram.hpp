#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "util/clock.hpp"

namespace fabmark::results {

/// One timed operation, or the mean of several that were timed together.
struct Sample {
  Clock::time_point start;
  double nanoseconds;
};

/// Any number of timing samples in 104 KiB. The extremes are exact and percentiles are within 0.2%. On
/// request it also keeps each sample.
class Histogram {
 public:
  struct Bucket {
    double microseconds;
    std::uint64_t count;
  };

  /// One sample: `time` divided by `operations`, such as the two halves of a round trip.
  void add(Clock::time_point start, Duration time, std::uint64_t operations = 1) {
    add({start, static_cast<double>(time.count()) / static_cast<double>(operations)});
  }

  void add(const Sample& sample) {
    ++buckets_[bucket_of(sample.nanoseconds)];
    ++count_;
    min_ = std::min(min_, sample.nanoseconds);
    max_ = std::max(max_, sample.nanoseconds);
    if (room_ > 0) kept_.push_back(sample);
  }

  /// Keeps each sample from now on. The first `room` of them need no allocation and meet no page fault.
  void keep_samples(std::size_t room);

  bool keeps_samples() const { return room_ > 0; }
  std::span<const Sample> kept_samples() const { return kept_; }

  /// Hands over the kept samples, which stay counted, and keeps no more.
  std::vector<Sample> take_samples() {
    room_ = 0;
    return std::exchange(kept_, {});
  }

  /// An empty histogram that keeps samples if this one does. It allocates, so make it outside the clock.
  Histogram empty_like() const;

  /// Adds the other's counts, and its kept samples.
  void merge(const Histogram& other);

  /// The buckets in use and the kept samples, for another process of the same program. `shift` is added to
  /// the samples' times, to put them on that process's clock.
  std::string to_bytes(Duration shift = {}) const;
  static Histogram from_bytes(std::string_view bytes);

  std::uint64_t count() const { return count_; }
  std::optional<double> min_us() const { return count_ > 0 ? std::optional(min_ / 1e3) : std::nullopt; }
  std::optional<double> max_us() const { return count_ > 0 ? std::optional(max_ / 1e3) : std::nullopt; }

  /// The sample at or below which `per_mille` of all lie. Empty unless at least one sample lies above that
  /// rank, so that p99 needs 100 samples and is never just the maximum under another name.
  std::optional<double> percentile_us(std::uint64_t per_mille) const;

  /// Those that hold samples, from the fastest.
  std::vector<Bucket> buckets() const;

 private:
  // A bucket is a double's exponent and the first 8 bits of its fraction, from 1/16 ns to 78 hours.
  static constexpr int dropped_bits = 52 - 8;
  static constexpr std::uint64_t first_bucket = std::bit_cast<std::uint64_t>(0x1p-4) >> dropped_bits;
  static constexpr std::uint64_t last_bucket = std::bit_cast<std::uint64_t>(0x1p48) >> dropped_bits;

  static std::uint64_t bucket_of(double nanoseconds) {
    const std::uint64_t bucket = std::bit_cast<std::uint64_t>(nanoseconds) >> dropped_bits;
    return std::clamp(bucket, first_bucket, last_bucket) - first_bucket;
  }

  double middle_us(std::uint64_t bucket) const;

  std::vector<std::uint64_t> buckets_ = std::vector<std::uint64_t>(last_bucket - first_bucket + 1);
  std::uint64_t count_ = 0;
  double min_ = std::numeric_limits<double>::infinity();
  double max_ = 0;
  std::size_t room_ = 0;
  std::vector<Sample> kept_;
};

}  // namespace fabmark::results
