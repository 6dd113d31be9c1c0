#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "results/gate/stopping_rule.hpp"

namespace fabmark::results {

/// What fabmark-ab says while it runs. On a terminal it rewrites one line; in a log it adds one for each
/// pair.
class PairProgress {
 public:
  /// Without a `metric`, each row has its own.
  explicit PairProgress(const Metric* metric);
  PairProgress(const PairProgress&) = delete;
  PairProgress& operator=(const PairProgress&) = delete;
  ~PairProgress() { clear(); }

  void add_pair(const ResultSet& base, const ResultSet& candidate);

  /// Before this pair is run.
  void show(const StoppingRule& rule, std::size_t pair, std::size_t undecided) const;
  void clear() const;

 private:
  std::string ratio_text() const;

  const Metric* metric_;
  bool on_terminal_;
  std::map<RowKey, std::vector<double>> log_ratios_;  // of this run's pairs
};

}  // namespace fabmark::results
