#include "results/trend/change_detector.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace fabmark::results {
namespace {

/// Nights from `begin` to `end` that differ from the others.
struct Split {
  double p = 1;  ///< two-sided, with Bonferroni's correction for all splits of its kind
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Ties are broken at random, with a fixed seed. If equal figures shared a rank, the few that differ from
/// many equal ones would have outlying ranks, and the t-tests would not hold.
std::vector<double> ranks_of(std::span<const RowHistory::Point> points) {
  std::vector<std::size_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::minstd_rand());
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return points[i].cost; });
  std::vector<double> ranks(points.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = static_cast<double>(rank);
  return ranks;
}

/// The mean rank of each night's launches, and t-tests of whether a step, a stretch or a slope explains them.
class NightRanks {
 public:
  NightRanks(const RowHistory& row, std::size_t begin, std::size_t end) {
    const std::size_t offset = row.night_starts[begin];
    const std::vector<double> ranks =
        ranks_of(std::span(row.points).subspan(offset, row.night_starts[end] - offset));
    std::vector<double> launches;
    double within = 0;
    for (std::size_t night = begin; night < end; ++night) {
      const auto own = std::span(ranks).subspan(row.night_starts[night] - offset, row.night(night).size());
      launches.push_back(static_cast<double>(own.size()));
      means_.push_back(std::reduce(own.begin(), own.end()) / launches.back());
      for (const double rank : own) within += std::pow(rank - means_.back(), 2);
    }
    weigh(launches, within / static_cast<double>(std::max<std::size_t>(ranks.size() - means_.size(), 1)));
  }

  std::span<const double> means() const { return means_; }

  Split best_step() const {
    Search search;
    for (std::size_t night = 2; night + 2 <= means_.size(); ++night) try_split(search, night, means_.size());
    return result_of(search);
  }

  /// A change that was undone later.
  Split best_stretch() const {
    Search search;
    for (std::size_t length = 3; length + 4 <= means_.size(); length += length / 3) {
      for (std::size_t begin = 2; begin + length + 2 <= means_.size();
           begin += std::max<std::size_t>(length / 4, 1))
        try_split(search, begin, begin + length);
    }
    return result_of(search);
  }

  double slope_p() const {
    double sum = 0;
    double squares = 0;
    double products = 0;
    for (std::size_t night = 0; night < means_.size(); ++night) {
      const auto x = static_cast<double>(night);
      const double weight = weights_[night + 1] - weights_[night];
      sum += weight * x;
      squares += weight * x * x;
      products += x * (deviations_[night + 1] - deviations_[night]);
    }
    // For sorted ranks the t-test gives 0, but n nights are sorted by chance 2 times in n!.
    return std::max(p_of(products * products / (squares - sum * sum / weights_.back())),
                    2 / std::tgamma(static_cast<double>(means_.size()) + 1));
  }

 private:
  struct Search {
    Split best;
    double explained = 0;
    double tries = 0;
  };

  /// Weighs each night by 1 / variance, where variance = shared + own_variance / launches. What the launches
  /// of a night share is estimated from the differences between successive nights.
  void weigh(std::span<const double> launches, double own_variance) {
    double shared = 0;
    for (std::size_t i = 1; i < means_.size(); ++i)
      shared +=
          std::pow(means_[i] - means_[i - 1], 2) - own_variance * (1 / launches[i] + 1 / launches[i - 1]);
    shared = std::max(shared / static_cast<double>(2 * (means_.size() - 1)), 0.0);
    const auto weight = [&](std::size_t i) { return 1 / (shared + own_variance / launches[i]); };
    double sum = 0;
    for (std::size_t i = 0; i < means_.size(); ++i) {
      weights_.push_back(weights_.back() + weight(i));
      sum += weight(i) * means_[i];
    }
    for (std::size_t i = 0; i < means_.size(); ++i) {
      const double deviation = means_[i] - sum / weights_.back();
      deviations_.push_back(deviations_.back() + weight(i) * deviation);
      squares_ += weight(i) * deviation * deviation;
    }
  }

  void try_split(Search& search, std::size_t begin, std::size_t end) const {
    const double inside = weights_[end] - weights_[begin];
    const double sum = deviations_[end] - deviations_[begin];
    const double explained = sum * sum / (inside * (1 - inside / weights_.back()));
    if (explained > search.explained) search = {{1, begin, end}, explained, search.tries};
    ++search.tries;
  }

  Split result_of(Search search) const {
    if (search.explained > 0) search.best.p = p_of(search.explained) * search.tries;
    return search.best;
  }

  /// Student's t with f degrees of freedom is about as likely as a normal z with z^2 = (f - 1/2) ln(1 +
  /// t^2/f).
  double p_of(double explained) const {
    const double freedom = static_cast<double>(means_.size()) - 2;
    return std::erfc(std::sqrt(-(freedom - 0.5) * std::log1p(-std::min(explained / squares_, 1.0)) / 2));
  }

  std::vector<double> means_;
  std::vector<double> weights_{0};     ///< summed over the nights before each
  std::vector<double> deviations_{0};  ///< from the mean of all: weighted, and summed likewise
  double squares_ = 0;
};

/// A step in the last few nights, by the exact rank-sum test. The t-test needs many nights on both sides.
Split best_recent_step(std::span<const double> means, RankSumTest& rank_sum) {
  constexpr std::size_t longest = 6;
  const std::span latest = means.last(std::min<std::size_t>(means.size(), 200));
  Split best;
  for (std::size_t nights = 2; nights <= std::min(longest, latest.size() / 2); ++nights) {
    const Significance one_sided = rank_sum(latest.first(latest.size() - nights), latest.last(nights));
    const double p = 2 * std::min(one_sided.above, one_sided.below) * (longest - 1);
    if (p < best.p) best = {p, means.size() - nights, means.size()};
  }
  return best;
}

}  // namespace

std::vector<std::size_t> ChangeDetector::split(const RowHistory& row, std::size_t begin, std::size_t end) {
  if (end - begin < fewest_nights) return {};
  const NightRanks nights(row, begin, end);
  // The test for a step gets two fifths of the false alarms, and each of the other three tests one fifth.
  Split step = nights.best_step();
  step.p = std::min(step.p / 2, nights.slope_p());
  const Split best = std::ranges::min(
      {step, nights.best_stretch(), best_recent_step(nights.means(), rank_sum_)}, {}, &Split::p);
  if (best.p > false_alarms_ / 5 || best.begin == 0) return {};
  if (begin + best.end == end) return {begin + best.begin};
  return {begin + best.begin, begin + best.end};
}

std::set<std::size_t> ChangeDetector::cuts(const RowHistory& row) {
  std::set<std::size_t> launches;
  std::vector<std::size_t> ends{row.nights()};  // of the parts that are still to test, the last part first
  for (std::size_t begin = 0; !ends.empty();) {
    const std::vector<std::size_t> found = split(row, begin, ends.back());
    ends.insert(ends.end(), found.rbegin(), found.rend());
    if (!found.empty()) continue;
    if (begin > 0) launches.insert(row.night(begin).front().launch);
    begin = ends.back();
    ends.pop_back();
  }
  return launches;
}

bool ChangeDetector::has_enough_nights(const RowHistory& row) {
  if (row.nights() >= 50) return true;
  RowHistory stepped = row;
  for (std::size_t i = 0; i < row.points.size(); ++i)
    stepped.points[i].cost = i < row.night_starts[row.nights() / 2] ? 0 : 1;
  return !split(stepped, 0, row.nights()).empty();
}

}  // namespace fabmark::results
