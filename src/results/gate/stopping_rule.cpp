#include "results/gate/stopping_rule.hpp"

#include <algorithm>

namespace fabmark::results {

std::optional<Look> StoppingRule::add_pair(Duration elapsed) {
  elapsed_ = elapsed;
  seconds_per_pair_ = in_seconds(elapsed) / static_cast<double>(++pairs_);
  if (pairs_left() == 0) {
    // The rank test can be used once, and the first run on a folder may have used it.
    if (earlier_pairs_ > 0) return Look::interim;
    return is_fixed() ? Look::only : Look::last;
  }
  // Even a fixed run looks at its first pair, to find rows that do not match.
  if (pairs_ < next_look_ || (is_fixed() && pairs_ > 1)) return std::nullopt;
  // A look reads all pairs, so looks are 5% apart to keep their total time linear.
  next_look_ = pairs_ + 1 + (earlier_pairs_ + pairs_) / 20;
  return Look::interim;
}

bool StoppingRule::ends_with(const Comparison& comparison) const {
  return pairs_left() == 0 || (!is_fixed() && undecided_rows(comparison) == 0);
}

std::size_t StoppingRule::pairs_left() const {
  // A row that lies on the threshold is never decided, so quick launches need a limit besides the budget.
  constexpr std::size_t most_pairs = 1000;
  const std::size_t left = limits_.pairs.value_or(most_pairs) - pairs_;
  if (is_fixed() || seconds_per_pair_ == 0) return left;
  double affordable = in_seconds(limits_.budget.value_or(default_budget) - elapsed_) / seconds_per_pair_;
  if (!limits_.budget)
    affordable =
        std::max(affordable, pairs_before_default_budget - static_cast<double>(earlier_pairs_ + pairs_));
  return static_cast<std::size_t>(std::clamp(affordable, 0.0, static_cast<double>(left)));
}

std::size_t undecided_rows(const Comparison& comparison) {
  const double limit = 1 + comparison.threshold;
  const auto undecided = [&](const RowVerdict& row) {
    if (row.all_sizes || !row.outcome) return false;
    const TestOutcome& outcome = *row.outcome;
    // Once the gate has failed, only a row that is about to be named as slower is worth more pairs.
    if (comparison.failed()) return row.more_launches && outcome.has_interval && outcome.low > limit;
    // An improvement rules out a slowdown some pairs before it is significant, and should not end as "same".
    return row.more_launches || (row.verdict == Verdict::same && outcome.high < 1 / limit);
  };
  return static_cast<std::size_t>(std::ranges::count_if(comparison.verdicts, undecided));
}

}  // namespace fabmark::results
