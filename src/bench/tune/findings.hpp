#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "coll/tuning/table.hpp"

// From the winners at the sizes that were measured to ranges of sizes.
namespace fabmark::bench {

template <class Way>
struct Finding {
  std::uint64_t bytes;
  std::optional<Way> winner;  ///< empty where the default stays
  double gain = 1;            ///< the default's median time over the winner's
};

template <class Way>
struct WinningRange {
  coll::SizeRange sizes;
  Way winner;
  double least_gain;
  double most_gain;

  std::string gain_text() const {
    const std::string least = fmt::format("{:.2f}x", least_gain);
    const std::string most = fmt::format("{:.2f}x", most_gain);
    return least == most ? least : fmt::format("{} to {}", least, most);
  }
};

/// A winner holds half-way to the neighbouring sizes on a logarithmic scale, and for a factor of 2 beyond the
/// smallest and the largest. The sizes ascend. A single size of 0, as the barrier has, stands for all.
template <class Way>
std::vector<WinningRange<Way>> ranges_of(const std::vector<Finding<Way>>& findings) {
  const auto start_of = [&](std::size_t i) -> std::uint64_t {
    if (i == 0) return findings[0].bytes / 2;
    const std::uint64_t before = findings[i - 1].bytes;
    if (i == findings.size()) return before == 0 ? coll::SizeRange::unlimited : 2 * before;
    const double middle = std::sqrt(static_cast<double>(before) * static_cast<double>(findings[i].bytes));
    return std::max(static_cast<std::uint64_t>(middle), before + 1);
  };
  std::vector<WinningRange<Way>> ranges;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const auto& [bytes, winner, gain] = findings[i];
    if (!winner) continue;
    if (i == 0 || findings[i - 1].winner != winner) ranges.push_back({{start_of(i)}, *winner, gain, gain});
    WinningRange<Way>& range = ranges.back();
    range.sizes.below = start_of(i + 1);
    range.least_gain = std::min(range.least_gain, gain);
    range.most_gain = std::max(range.most_gain, gain);
  }
  return ranges;
}

}  // namespace fabmark::bench
