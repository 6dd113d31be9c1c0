#include "results/trend/row_model.hpp"

#include <algorithm>

namespace fabmark::results {
namespace {

// Noise alone seldom improves a score by this much, wherever a transition is put.
constexpr double least_gain = 12;
constexpr double least_gain_of_two_over_one = 18;

constexpr std::size_t shortest_drift_in_nights = 4;

}  // namespace

RowModel::RowModel(const RowHistory& row, std::span<const std::size_t> cuts) : row_(&row), fitter_(row) {
  for (const std::size_t launch : cuts) transitions_.push_back({launch, launch});
  for (std::size_t before = 0; before != transitions_.size();) {
    before = transitions_.size();
    for (std::size_t i = 0; i < before; ++i) transitions_[i] = best_instead_of(i, i + 1);
    simplify();
  }
}

void RowModel::simplify() {
  const auto erase = [&](std::size_t i) {
    transitions_.erase(transitions_.begin() + static_cast<std::ptrdiff_t>(i));
  };
  for (std::size_t i = 0; i + 1 < transitions_.size(); ++i) {
    const Transition one = best_instead_of(i, i + 2);
    const double two = score_with(i, i + 2, std::span(transitions_).subspan(i, 2));
    if (two - score_with(i, i + 2, {&one, 1}) >= least_gain_of_two_over_one) continue;
    transitions_[i] = one;
    erase(i + 1);
  }
  for (std::size_t i = transitions_.size(); i-- > 0;) {
    if (gain(i, transitions_[i]) < least_gain) erase(i);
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

/// The points between the two neighbouring transitions.
std::span<const RowHistory::Point> RowModel::room_of(std::size_t begin, std::size_t end) const {
  const std::size_t first = begin == 0 ? 0 : row_->position(transitions_[begin - 1].last);
  const std::size_t last =
      end == transitions_.size() ? row_->points.size() : row_->position(transitions_[end].first);
  return std::span(row_->points).subspan(first, last - first);
}

/// A neighbour that is a drift is fitted too, since its points tell of the level at its end.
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
