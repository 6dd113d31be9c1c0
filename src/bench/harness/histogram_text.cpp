#include "bench/harness/histogram_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fabmark::bench {
namespace {

constexpr double longest_bar = 26;

/// 1, 2 or 5 times a power of ten, from 0.1 ns to a day.
std::vector<double> round_microseconds() {
  std::vector<double> values;
  for (int exponent = -4; exponent <= 11; ++exponent) {
    for (const double digit : {1, 2, 5}) values.push_back(digit * std::pow(10.0, exponent));
  }
  return values;
}

/// Where most samples lie there are up to eight bins of one width. Below and above, each bin is about twice
/// as wide as the one before.
std::vector<double> bin_edges(const results::Histogram& samples) {
  const double median = samples.percentile_us(500).value_or(*samples.max_us());
  const double low = std::max(*samples.min_us(), median / 2);
  const double high = std::min(samples.percentile_us(990).value_or(*samples.max_us()), median * 2);
  std::vector<double> edges = round_microseconds();
  // The histogram's own buckets are 0.4% wide, and would make narrower bins uneven.
  const double width =
      *std::lower_bound(edges.begin(), edges.end() - 1, std::max((high - low) / 7, median / 50));
  const auto first = static_cast<int>(low / width);
  const auto last = static_cast<int>(high / width) + 1;
  std::erase_if(edges,
                [&](double edge) { return edge > (first - 0.5) * width && edge < (last + 0.5) * width; });
  for (int i = first; i <= last; ++i) edges.push_back(i * width);
  if (first > 0) edges.push_back(0);
  std::ranges::sort(edges);
  return edges;
}

struct Bin {
  double from;
  double to;
  std::uint64_t count;
};

/// The bins from the fastest sample to the slowest. Adjacent empty bins are merged.
std::vector<Bin> bins_of(const results::Histogram& samples) {
  const std::vector<double> edges = bin_edges(samples);
  std::vector<Bin> bins;
  for (const auto& [microseconds, count] : samples.buckets()) {
    const auto to = std::upper_bound(edges.begin() + 1, edges.end() - 1, microseconds);
    if (!bins.empty() && bins.back().to < to[-1]) bins.push_back({bins.back().to, to[-1], 0});
    if (bins.empty() || bins.back().to < *to) bins.push_back({to[-1], *to, 0});
    bins.back().count += count;
  }
  return bins;
}

}  // namespace

std::string histogram_text(const results::Histogram& samples) {
  if (samples.count() == 0) return "";
  const std::vector<Bin> bins = bins_of(samples);
  const auto most = static_cast<double>(std::ranges::max(bins, {}, &Bin::count).count);
  std::string text = fmt::format("# {:>10} {:>10} {:>13} {:>12}  {}\n", "from usec", "to", "samples",
                                 "cumulative", "log of samples");
  std::uint64_t so_far = 0;
  for (const Bin& bin : bins) {
    so_far += bin.count;
    // Rounded down, so that only the last line says 100%.
    const double percent =
        std::floor(1e6 * static_cast<double>(so_far) / static_cast<double>(samples.count())) / 1e4;
    const double length =
        std::ceil(longest_bar * (std::log1p(static_cast<double>(bin.count)) / std::log1p(most)));
    text += fmt::format("# {:>10.9g} {:>10.9g} {:>13} {:>11.4f}%{}{:*<{}}\n", bin.from, bin.to, bin.count,
                        percent, bin.count > 0 ? "  " : "", "", static_cast<int>(length));
  }
  return text;
}

}  // namespace fabmark::bench
