#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/accept/check_verdict.hpp"
#include "results/accept/cluster_facts.hpp"
#include "results/compare/result_set.hpp"
#include "results/import/read_results.hpp"

namespace fabmark::results {

/// The verdicts of all checks of a limits file.
class Acceptance {
 public:
  /// With `page_rows`, which is empty, it keeps all that the HTML page draws.
  Acceptance(const std::vector<Check>& checks, std::optional<ResultSet> page_rows);

  /// One for each check of the file, in its order.
  std::span<CheckVerdict> checks() { return checks_; }

  /// The checks, split before each one that has a command: a part judges the output of one command.
  std::vector<std::span<CheckVerdict>> commands();

  /// Gives some of checks() the rows that `read` passes to its sink.
  void judge(std::span<CheckVerdict> checks, const std::function<void(const ResultSink&)>& read);

  /// For a failure that belongs to none of checks().
  void add_failure(std::string name, std::string failure);

  /// Those of checks(), those of add_failure(), and one more if a row that no check matches has wrong data.
  std::vector<const CheckVerdict*> verdicts() const;

  const ClusterFacts& facts() const { return facts_; }
  const ResultSet& page_rows() const { return *page_rows_; }

 private:
  std::vector<CheckVerdict> checks_;
  std::vector<CheckVerdict> other_failures_;
  CheckVerdict unmatched_;
  ClusterFacts facts_;
  std::optional<ResultSet> page_rows_;
};

}  // namespace fabmark::results
