#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <vector>

#include "results/trend/level_fitter.hpp"

namespace fabmark::results {

/// By how much chance alone may raise a score, in one of this many rows, when a transition is added or moved.
double chance_gain(std::size_t rows);

/// The fewest steps and drifts that describe a row that has changed.
class RowModel {
 public:
  /// Starts with a step at each of the launches in `cuts`, and then moves, merges and drops them. The row is
  /// one of `rows`.
  RowModel(const RowHistory& row, const std::set<std::size_t>& cuts, std::size_t rows,
           const NoiseModel& noise);

  /// Takes those of another row's transitions that this row shows too, if they are more or fewer than its own
  /// and fit about as well. Otherwise a noisy row could show a change that it shared with others, but miss
  /// their recovery.
  void follow(std::span<const Transition> others);

  const RowHistory& row() const { return *row_; }
  const std::vector<Transition>& transitions() const { return transitions_; }
  std::vector<Level> levels() const { return fitter_.fit(0, row_->points.size(), transitions_).levels; }

  /// By how much the cost has risen, if noise that lasts may explain it and the row is too short to tell.
  double unproven_change() const { return unproven_change_; }

  /// The best place for transition `index`, between its neighbours.
  Transition best_place(std::size_t index, const TransitionScore& score) const {
    return best_between(index, index + 1, score);
  }

  /// How much better the row is fitted with transition `index` at `place` than without it.
  double gain(std::size_t index, Transition place) const;

  /// Moves transition `index` as near to `place` as its neighbours allow.
  void move(std::size_t index, Transition place) { transitions_[index] = clamped(index, place); }

 private:
  // In each of these, `begin` and `end` are the range of transitions that is to be replaced.
  std::span<const RowHistory::Point> room_of(std::size_t begin, std::size_t end) const;
  double score_with(std::size_t begin, std::size_t end, std::span<const Transition> instead) const;
  Transition best_between(std::size_t begin, std::size_t end, const TransitionScore& score) const;
  Transition best_instead_of(std::size_t begin, std::size_t end) const;

  Transition clamped(std::size_t index, Transition place) const;
  void merge_neighbours();
  void drop_below(double least_gain);
  void drop_what_lasting_noise_explains(const NoiseModel& model, std::size_t rows);

  const RowHistory* row_;
  LevelFitter fitter_;
  double chance_gain_;
  double unproven_change_ = 0;
  std::vector<Transition> transitions_;
};

}  // namespace fabmark::results
