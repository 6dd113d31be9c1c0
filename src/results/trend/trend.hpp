#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "results/compare/comparison.hpp"
#include "results/trend/history.hpp"
#include "results/trend/level_fitter.hpp"

namespace fabmark::results {

struct TrendOptions {
  double threshold = 0.05;
  std::vector<std::string> accepted;  ///< run ids or dates
};

/// Ordered from worst to best. Only `slower` fails.
enum class ChangeVerdict { slower, accepted, recovered, faster };

constexpr auto names_of(ChangeVerdict) { return std::array{"slower", "accepted", "recovered", "faster"}; }

/// A step or a drift that some rows took together.
struct Change {
  struct Row {
    const RowHistory* history;
    ChangeVerdict verdict;
    double before;  ///< the levels, in the row's metric
    double after;
    double ratio;  ///< of cost: above 1 is worse
  };

  Transition place;
  Transition range;  ///< the earliest and the latest launch at which a step may lie; for a drift, its place
  bool may_be_drift = false;  ///< it is a step, but a slow drift would fit about as well
  std::vector<Row> rows;      ///< the worst verdict first, and then the largest change
  std::vector<Difference> changed_with;

  ChangeVerdict verdict() const { return rows.front().verdict; }
};

/// A row's levels, and the transitions between them. Both are empty if it never changed.
struct FittedRow {
  std::vector<Transition> transitions;
  std::vector<Level> levels;
};

/// A row of which it is not known whether it became worse.
struct RowDoubt {
  enum class Kind {
    far_night,        ///< its latest night is far outside its history, and may be an outlier
    unproven_change,  ///< it has become worse, but has too few nights to rule out noise that lasts
    too_few_nights,   ///< no step could be significant yet
    stopped,          ///< the latest launches lack it
  };

  const RowHistory* row;
  Kind kind;
  double ratio = 1;  ///< of cost, for the first two kinds
};

constexpr auto names_of(RowDoubt::Kind) {
  return std::array{"far-night", "unproven-change", "too-few-nights", "stopped"};
}

struct Trend {
  const History& history;
  double threshold;
  std::vector<Change> changes;  ///< the oldest first
  std::vector<FittedRow> fits;  ///< for each of the history's rows

  std::vector<RowDoubt> doubts;             ///< in the order of their kinds, and then the worst first
  const DatedLaunch* wrong_data = nullptr;  ///< a launch with wrong data, of some row's latest night
  std::vector<std::string> unused_accepts;

  std::size_t count(ChangeVerdict verdict) const;
  bool failed() const { return wrong_data != nullptr || count(ChangeVerdict::slower) > 0; }
  bool inconclusive() const { return !doubts.empty(); }
};

Trend find_trend(const History& history, const TrendOptions& options);

}  // namespace fabmark::results
