#include "bench/coll/block_lengths.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace fabmark::bench {
namespace {

using coll::Collective;

std::vector<std::size_t> zipf_counts(double exponent, Size size, int ranks) {
  const auto weight = [&](int rank) { return std::pow(rank + 1, -exponent); };
  double weights = 0;
  for (int rank = 0; rank < ranks; ++rank) weights += weight(rank);
  const std::size_t total = size.count * ranks;
  std::vector<std::size_t> counts(ranks);
  for (int rank = 1; rank < ranks; ++rank)
    counts[rank] = static_cast<std::size_t>(static_cast<double>(total) * weight(rank) / weights);
  counts[0] = total - std::reduce(counts.begin(), counts.end());
  return counts;
}

Size size_of_matrix(const CollectiveOptions& options, int ranks) {
  Size size{};
  for (int rank = 0; rank < ranks; ++rank) {
    const std::vector row = BlockLengths(options, {}, ranks).held_by(rank);
    size.count = std::max(size.count, std::ranges::max(row));
    size.bytes = std::max(size.bytes, std::reduce(row.begin(), row.end()) * size_of(options.type));
  }
  if (size.bytes > TiB) fail<UsageError>("--matrix: a row adds up to more than the largest size, 1T");
  return size;
}

}  // namespace

std::vector<Size> sizes_to_measure(const CollectiveOptions& options, int ranks) {
  if (options.collective == Collective::barrier) return {{0, 0}};
  if (options.matrix) return {size_of_matrix(options, ranks)};
  const std::optional<Layout> layout = options.parsed_layout();
  const std::size_t item = size_of(options.type) * (layout ? layout->size() : 1);
  const std::size_t unit = item * std::max<std::size_t>(blocks_of(options.collective, ranks).input, 1);
  if (!options.counts.empty()) {
    const std::size_t longest = std::ranges::max(options.counts);
    const std::size_t total = std::reduce(options.counts.begin(), options.counts.end());
    if (total > TiB / item)
      fail<UsageError>("--counts: {} elements in all are above the largest size, 1T", total);
    return {{longest, (unit == item ? longest : total) * item}};
  }
  if (options.count) {
    if (unit != 0 && *options.count > TiB / unit)
      fail<UsageError>("--count: {} of {} bytes each are above the largest size, 1T", *options.count, unit);
    return {{*options.count, *options.count * unit}};
  }
  if (unit == 0) return {{1, 0}};

  const std::vector<std::uint64_t>& asked = options.sweep.sizes;
  if (asked.size() == 1 && asked[0] % size_of(options.type) != 0) {
    fail<UsageError>("-S,--sizes: {} bytes are no whole number of {} elements, of {} bytes each", asked[0],
                     name_of(options.type), size_of(options.type));
  }
  std::vector<Size> sizes;
  std::set<std::size_t> seen;
  for (const std::uint64_t bytes : asked) {
    const std::size_t count = bytes / unit;
    if ((count > 0 || bytes == 0) && seen.insert(count).second) sizes.push_back({count, count * unit});
  }
  if (sizes.empty())
    fail<UsageError>("-S,--sizes: the smallest input that this run can have is {} bytes", unit);
  return sizes;
}

BlockLengths::BlockLengths(const CollectiveOptions& options, Size size, int ranks)
    : options_(options),
      ranks_(ranks),
      count_(size.count),
      counts_(options.zipf ? zipf_counts(*options.zipf, size, ranks) : options.counts) {}

std::vector<std::size_t> BlockLengths::held_by(int rank) const {
  std::vector<std::size_t> lengths(ranks_);
  for (int block = 0; block < ranks_; ++block) lengths[block] = between(rank, block);
  return lengths;
}

std::size_t BlockLengths::longest_buffer() const {
  if (!options_.uneven()) return count_ * ranks_;
  if (options_.collective != Collective::alltoall) return std::reduce(counts_.begin(), counts_.end());
  if (!options_.matrix) return std::ranges::max(counts_) * ranks_;
  std::size_t longest = 0;
  for (int rank = 0; rank < ranks_; ++rank) {
    std::size_t sent = 0;
    std::size_t received = 0;
    for (int peer = 0; peer < ranks_; ++peer) sent += between(rank, peer), received += between(peer, rank);
    longest = std::max({longest, sent, received});
  }
  return longest;
}

}  // namespace fabmark::bench
