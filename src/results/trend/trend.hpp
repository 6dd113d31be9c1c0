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

/// The worst first. Only `slower` fails.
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
  std::vector<Row> rows;  ///< the worst verdict first, and then the largest change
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
    too_few_nights,  ///< no step could be significant yet
    stopped,         ///< the latest launches lack it
  };

  const RowHistory* row;
  Kind kind;
};

struct Trend {
  const History& history;
  double threshold;
  std::vector<Change> changes;  ///< the oldest first
  std::vector<FittedRow> fits;  ///< for each of the history's rows

  std::vector<RowDoubt> doubts;             ///< in the order of their kinds
  const DatedLaunch* wrong_data = nullptr;  ///< a launch with wrong data, of some row's latest night
  std::vector<std::string> unused_accepts;

  std::size_t count(ChangeVerdict verdict) const;
  bool failed() const { return wrong_data != nullptr || count(ChangeVerdict::slower) > 0; }
  bool inconclusive() const { return !doubts.empty(); }
};

Trend find_trend(const History& history, const TrendOptions& options);

}  // namespace fabmark::results
