#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "util/clock.hpp"

namespace fabmark::bench {

/// Any number of timing samples in 104 KiB. The extremes are exact and percentiles are within 0.2%.
class Histogram {
 public:
  /// One sample: `time` divided by `operations`, such as the two halves of a round trip.
  void add(Duration time, std::uint64_t operations = 1) {
    const double nanoseconds = static_cast<double>(time.count()) / static_cast<double>(operations);
    ++buckets_[bucket_of(nanoseconds)];
    ++count_;
    min_ = std::min(min_, nanoseconds);
    max_ = std::max(max_, nanoseconds);
  }

  void merge(const Histogram& other);

  std::uint64_t count() const { return count_; }
  std::optional<double> min_us() const { return count_ > 0 ? std::optional(min_ / 1e3) : std::nullopt; }
  std::optional<double> max_us() const { return count_ > 0 ? std::optional(max_ / 1e3) : std::nullopt; }

  /// The sample at or below which `per_mille` of all lie. Empty unless at least one sample lies above that
  /// rank, so that p99 needs 100 samples and is never just the maximum under another name.
  std::optional<double> percentile_us(std::uint64_t per_mille) const;

 private:
  // A bucket is a double's exponent and the first 8 bits of its fraction, from 1/16 ns to 78 hours.
  static constexpr int dropped_bits = 52 - 8;
  static constexpr std::uint64_t first_bucket = std::bit_cast<std::uint64_t>(0x1p-4) >> dropped_bits;
  static constexpr std::uint64_t last_bucket = std::bit_cast<std::uint64_t>(0x1p48) >> dropped_bits;

  static std::uint64_t bucket_of(double nanoseconds) {
    const std::uint64_t bucket = std::bit_cast<std::uint64_t>(nanoseconds) >> dropped_bits;
    return std::clamp(bucket, first_bucket, last_bucket) - first_bucket;
  }

  std::vector<std::uint64_t> buckets_ = std::vector<std::uint64_t>(last_bucket - first_bucket + 1);
  std::uint64_t count_ = 0;
  double min_ = std::numeric_limits<double>::infinity();
  double max_ = 0;
};

}  // namespace fabmark::bench
