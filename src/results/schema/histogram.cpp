#include "results/schema/histogram.hpp"

#include <cstring>

#include "util/error.hpp"
#include "util/units.hpp"

namespace fabmark::results {
namespace {

// As bytes, a histogram is one of these, its buckets in use, and then its kept samples.
struct HistogramHead {
  double min;
  double max;
  std::uint64_t buckets;
};

struct UsedBucket {
  std::uint64_t index;
  std::uint64_t count;
};

void put_plain(std::string& bytes, const auto& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class Value>
Value take_plain(std::string_view& bytes) {
  Value value{};
  if (bytes.size() < sizeof value) throw FabricError("a histogram arrived incomplete");
  std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

}  // namespace

void Histogram::keep_samples(std::size_t room) {
  room_ = room;
  // Writing the room makes the kernel give it pages now.
  const std::size_t kept = kept_.size();
  kept_.resize(kept + room);
  kept_.resize(kept);
}

Histogram Histogram::empty_like() const {
  Histogram empty;
  empty.keep_samples(room_);
  return empty;
}

void Histogram::merge(const Histogram& other) {
  for (std::size_t i = 0; i < buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
  count_ += other.count_;
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  kept_.insert(kept_.end(), other.kept_.begin(), other.kept_.end());
}

std::string Histogram::to_bytes(Duration shift) const {
  const auto used = std::ranges::count_if(buckets_, [](std::uint64_t count) { return count > 0; });
  std::string bytes;
  put_plain(bytes, HistogramHead{min_, max_, static_cast<std::uint64_t>(used)});
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    if (buckets_[i] > 0) put_plain(bytes, UsedBucket{i, buckets_[i]});
  }
  for (const Sample& sample : kept_) put_plain(bytes, Sample{sample.start + shift, sample.nanoseconds});
  return bytes;
}

Histogram Histogram::from_bytes(std::string_view bytes) {
  Histogram histogram;
  const auto head = take_plain<HistogramHead>(bytes);
  histogram.min_ = head.min;
  histogram.max_ = head.max;
  for (std::uint64_t i = 0; i < head.buckets; ++i) {
    const auto bucket = take_plain<UsedBucket>(bytes);
    histogram.buckets_.at(bucket.index) += bucket.count;
    histogram.count_ += bucket.count;
  }
  while (!bytes.empty()) histogram.kept_.push_back(take_plain<Sample>(bytes));
  return histogram;
}

std::optional<double> Histogram::percentile_us(std::uint64_t per_mille) const {
  const std::uint64_t rank = divide_up(count_ * per_mille, 1000);
  if (rank >= count_) return std::nullopt;

  std::uint64_t bucket = 0;
  for (std::uint64_t seen = buckets_[0]; seen < rank; seen += buckets_[bucket]) ++bucket;
  return middle_us(bucket);
}

std::vector<Histogram::Bucket> Histogram::buckets() const {
  std::vector<Bucket> used;
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    if (buckets_[i] > 0) used.push_back({middle_us(i), buckets_[i]});
  }
  return used;
}

double Histogram::middle_us(std::uint64_t bucket) const {
  const std::uint64_t middle = (2 * (first_bucket + bucket) + 1) << (dropped_bits - 1);
  return std::clamp(std::bit_cast<double>(middle), min_, max_) / 1e3;
}

}  // namespace fabmark::results
