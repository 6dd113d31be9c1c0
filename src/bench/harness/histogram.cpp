#include "bench/harness/histogram.hpp"

#include "util/units.hpp"

namespace fabmark::bench {

void Histogram::merge(const Histogram& other) {
  for (std::size_t i = 0; i < buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
  count_ += other.count_;
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
}

std::optional<double> Histogram::percentile_us(std::uint64_t per_mille) const {
  const std::uint64_t rank = divide_up(count_ * per_mille, 1000);
  if (rank >= count_) return std::nullopt;

  std::uint64_t bucket = 0;
  for (std::uint64_t seen = buckets_[0]; seen < rank; seen += buckets_[bucket]) ++bucket;
  const std::uint64_t middle = (2 * (first_bucket + bucket) + 1) << (dropped_bits - 1);
  return std::clamp(std::bit_cast<double>(middle), min_, max_) / 1e3;
}

}  // namespace fabmark::bench
