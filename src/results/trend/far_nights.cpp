#include "results/trend/far_nights.hpp"

#include <algorithm>
#include <cmath>

#include "results/compare/rank_statistics.hpp"
#include "results/trend/noise.hpp"

namespace fabmark::results {
namespace {

/// How far each night of a row lies above the median of the five before it.
class NightJumps {
 public:
  NightJumps(const RowHistory& row, double threshold)
      : costs_(row.night_costs), least_(std::log1p(threshold)) {
    for (auto night = costs_.begin() + 1; night != costs_.end(); ++night)
      jumps_.push_back(*night -
                       median_of({night - std::min<std::ptrdiff_t>(night - costs_.begin(), 5), night}));
  }

  /// Looks back 20 nights, since the tests on ranks find older steps. A history has at least 3 nights.
  std::optional<FarNights> latest_far() const {
    std::optional<FarNights> found;
    double lowest = costs_.back();
    for (std::size_t night = costs_.size() - 1; night >= 3 && night + 20 >= costs_.size(); --night) {
      lowest = std::min(lowest, costs_[night]);
      const double level = costs_[night] - jumps_[night];
      if (lowest - level > least_ && lowest - level > limit_before(night))
        found = {night, level, lowest - level};
    }
    return found;
  }

  /// The sizes of the far jumps before night `end` from which the row came back within two nights.
  std::vector<double> outliers_before(std::size_t end) const {
    const double limit = std::max(least_, limit_before(end) / 2);
    std::vector<double> sizes;
    for (std::size_t night = 0; night + 1 < end; ++night) {
      const double fall = costs_[night] - std::min(costs_[night + 1], costs_[std::min(night + 2, end - 1)]);
      if (const double size = night == 0 ? fall : std::min(jumps_[night], fall); size > limit)
        sizes.push_back(size);
    }
    return sizes;
  }

 private:
  /// 4.5 standard deviations of the jumps before this night. A short history may only seem quiet, so it gets
  /// more, and every history counts as if it had one more night with a jump of 10%.
  double limit_before(std::size_t night) const {
    std::vector<double> squares;
    for (std::size_t i = 1; i < night; ++i) squares.push_back(jumps_[i] * jumps_[i]);
    const auto nights = static_cast<double>(night);
    const double variance = ((nights - 1) * trimmed_variance(squares) + 0.1 * 0.1) / nights;
    return 4.5 * (1 + 6 / nights) * std::sqrt(variance);
  }

  std::span<const double> costs_;
  double least_;
  std::vector<double> jumps_{0};
};

double count_above(std::span<const double> ascending, double size) {
  return static_cast<double>(ascending.end() - std::ranges::lower_bound(ascending, size));
}

}  // namespace

std::vector<std::optional<FarNights>> find_far_nights(std::span<const RowHistory> rows, double threshold) {
  std::vector<std::optional<FarNights>> found(rows.size());
  std::ranges::transform(rows, found.begin(),
                         [&](const RowHistory& row) { return NightJumps(row, threshold).latest_far(); });
  if (std::ranges::none_of(found, [](const auto& one) { return one.has_value(); })) return found;

  std::vector<std::vector<double>> outliers;
  std::vector<double> all_outliers;
  double all_nights = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t past = found[i] ? found[i]->first : rows[i].nights();
    outliers.push_back(NightJumps(rows[i], threshold).outliers_before(past));
    std::ranges::sort(outliers.back());
    all_outliers.insert(all_outliers.end(), outliers.back().begin(), outliers.back().end());
    all_nights += static_cast<double>(past);
  }
  std::ranges::sort(all_outliers);

  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!found[i]) continue;
    // If a share q of all past nights had an outlier of about this size, one of the rows has k of them in
    // succession with a chance of up to rows * q^k. A row that is more prone to them has its own q.
    const double size = found[i]->excess * 2 / 3;
    const double own = count_above(outliers[i], size);
    const double share = std::max((own - 1) / static_cast<double>(found[i]->first),
                                  count_above(all_outliers, size) / all_nights);
    const std::size_t nights = rows[i].nights() - found[i]->first;
    const double chance = static_cast<double>(rows.size()) * std::pow(share, nights);
    found[i]->is_step = nights > 1 && chance < 0.003;
    // An outlier such as the row has had before, and as some row often has, is no news.
    if (own > 0 && chance > 0.1) found[i].reset();
  }
  return found;
}

}  // namespace fabmark::results
