#include "results/trend/row_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fabmark::results {
namespace {

constexpr std::size_t shortest_drift_in_nights = 4;
constexpr std::size_t nights_to_know_noise = 60;

}  // namespace

double chance_gain(std::size_t rows) { return 16 + 2.5 * std::log(rows); }

RowModel::RowModel(const RowHistory& row, const std::set<std::size_t>& cuts, std::size_t rows,
                   const NoiseModel& noise)
    : row_(&row), fitter_(row), chance_gain_(chance_gain(rows)) {
  for (const std::size_t launch : cuts) transitions_.push_back({launch, launch});
  for (std::size_t before = 0; before != transitions_.size();) {
    before = transitions_.size();
    for (std::size_t i = 0; i < before; ++i) transitions_[i] = best_instead_of(i, i + 1);
    merge_neighbours();
  }
  // The cuts were significant already. This only removes what turned out to be outliers.
  drop_below(10);
  const std::vector<Level> all_levels = levels();
  drop_what_lasting_noise_explains(noise, rows);
  if (transitions_.empty() && row.nights() < nights_to_know_noise)
    unproven_change_ = all_levels.back().cost - std::ranges::min(all_levels, {}, &Level::cost).cost;
}

/// The cuts are significant if nights are independent. Noise that lasts makes steps and drifts too, and a fit
/// of all of them hides that it lasts. So this takes the transitions away one by one, the weakest first, and
/// keeps the best of those models around which the noise lasts, or else the full one.
void RowModel::drop_what_lasting_noise_explains(const NoiseModel& model, std::size_t rows) {
  // What a transition must add to the score. A short history shows less of how long its noise lasts.
  const double shortness = std::max(nights_to_know_noise / static_cast<double>(row_->nights()), 1.0);
  const double price = 14 + 3 * std::log(rows) + 2 * std::log(shortness);
  std::vector<Transition> best = transitions_;
  NoiseFit best_noise = model.fit(fitter_.residuals(best));
  while (!transitions_.empty()) {
    std::vector<double> gains(transitions_.size());
    for (std::size_t i = 0; i < gains.size(); ++i) gains[i] = gain(i, transitions_[i]);
    const auto weakest = static_cast<std::size_t>(std::ranges::min_element(gains) - gains.begin());
    transitions_.erase(transitions_.begin() + static_cast<std::ptrdiff_t>(weakest));
    for (std::size_t i = std::max<std::size_t>(weakest, 1) - 1; i <= weakest && i < transitions_.size(); ++i)
      transitions_[i] = best_instead_of(i, i + 1);
    const NoiseFit noise = model.fit(fitter_.residuals(transitions_));
    const auto dropped = static_cast<double>(best.size() - transitions_.size());
    if (noise.lasts() && best_noise.score - noise.score < price * dropped) {
      best = transitions_;
      best_noise = noise;
    }
  }
  transitions_ = std::move(best);
  fitter_.allow_for(best_noise);
}

void RowModel::follow(std::span<const Transition> others) {
  if (transitions_.empty()) return;
  const auto total_score = [&] { return score_with(0, transitions_.size(), transitions_); };
  const double own_score = total_score();
  std::vector<Transition> own = std::exchange(transitions_, {});
  for (const Transition& other : others) {
    const auto room = room_of(transitions_.size(), transitions_.size());
    if (room.front().launch < other.first && other.last <= room.back().launch) transitions_.push_back(other);
  }
  drop_below(4);  // two standard errors, since the place is given
  if (transitions_.empty() || transitions_.size() == own.size() || total_score() < own_score - chance_gain_)
    transitions_ = std::move(own);
}

void RowModel::merge_neighbours() {
  for (std::size_t i = 0; i + 1 < transitions_.size(); ++i) {
    const Transition one = best_instead_of(i, i + 2);
    const double two = score_with(i, i + 2, std::span(transitions_).subspan(i, 2));
    if (two - score_with(i, i + 2, {&one, 1}) > chance_gain_) continue;
    transitions_[i + 1] = one;
    transitions_.erase(transitions_.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

void RowModel::drop_below(double least_gain) {
  for (std::size_t i = transitions_.size(); i-- > 0;) {
    if (gain(i, transitions_[i]) < least_gain)
      transitions_.erase(transitions_.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

double RowModel::gain(std::size_t index, Transition place) const {
  const auto room = room_of(index, index + 1);
  if (place.last <= room.front().launch || place.first > room.back().launch) return 0;
  place = clamped(index, place);
  return score_with(index, index + 1, {&place, 1}) - score_with(index, index + 1, {});
}

Transition RowModel::clamped(std::size_t index, Transition place) const {
  const auto room = room_of(index, index + 1);
  const auto inside = [&](std::size_t launch) {
    return std::clamp(launch, room.front().launch + 1, room.back().launch);
  };
  return {inside(place.first), inside(place.last)};
}

/// The points between the transition before `begin` and the one at `end`.
std::span<const RowHistory::Point> RowModel::room_of(std::size_t begin, std::size_t end) const {
  const std::size_t first = begin == 0 ? 0 : row_->position(transitions_[begin - 1].last);
  const std::size_t last =
      end == transitions_.size() ? row_->points.size() : row_->position(transitions_[end].first);
  return std::span(row_->points).subspan(first, last - first);
}

/// A neighbour that is a drift is fitted too, since its points bear on the level at its end.
double RowModel::score_with(std::size_t begin, std::size_t end, std::span<const Transition> instead) const {
  std::vector<Transition> local;
  local.reserve(instead.size() + 2);
  if (begin > 0 && !transitions_[begin - 1].is_step()) local.push_back(transitions_[--begin]);
  local.insert(local.end(), instead.begin(), instead.end());
  if (end < transitions_.size() && !transitions_[end].is_step()) local.push_back(transitions_[end++]);
  const auto room = room_of(begin, end);
  const auto first = static_cast<std::size_t>(room.data() - row_->points.data());
  return fitter_.fit(first, first + room.size(), local).score;
}

Transition RowModel::best_between(std::size_t begin, std::size_t end, const TransitionScore& score) const {
  return best_transition(room_of(begin, end), shortest_drift_in_nights * row_->points.size() / row_->nights(),
                         score);
}

Transition RowModel::best_instead_of(std::size_t begin, std::size_t end) const {
  return best_between(begin, end, [&](Transition one) { return score_with(begin, end, {&one, 1}); });
}

}  // namespace fabmark::results
