#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "bench/coll/block_lengths.hpp"

// From the winners at the sizes that were measured to ranges of sizes.
namespace fabmark::bench {

/// A size that is measured, and the sizes that it stands for.
struct SizeClass {
  Size size;
  coll::SizeRange range;
};

/// In ascending order. Each reaches half-way to its neighbours on a logarithmic scale, and a factor of 2
/// beyond the smallest and the largest size. A single size of 0, as the barrier has, stands for all.
std::vector<SizeClass> size_classes(std::vector<Size> sizes);

/// A way that beats the default at some sizes.
template <class Way>
struct Winner {
  coll::SizeRange sizes;
  Way way;
  double least_gain = 1;  ///< the default's median time over this way's
  double most_gain = least_gain;
  std::string remark;  ///< shown in place of the gains

  std::string gain_text() const {
    const std::string least = fmt::format("{:.2f}x", least_gain);
    const std::string most = fmt::format("{:.2f}x", most_gain);
    return least == most ? least : fmt::format("{} to {}", least, most);
  }
};

/// Joins the winners that have the same way and adjoining sizes.
template <class Way>
std::vector<Winner<Way>> merged(const std::vector<Winner<Way>>& ascending) {
  std::vector<Winner<Way>> all;
  for (const Winner<Way>& next : ascending) {
    if (all.empty() || all.back().way != next.way || all.back().remark != next.remark ||
        all.back().sizes.below != next.sizes.from)
      all.push_back(next);
    Winner<Way>& last = all.back();
    last.sizes.below = next.sizes.below;
    last.least_gain = std::min(last.least_gain, next.least_gain);
    last.most_gain = std::max(last.most_gain, next.most_gain);
  }
  return all;
}

}  // namespace fabmark::bench
