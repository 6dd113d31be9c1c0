#pragma once

#include <string>
#include <vector>

#include "bench/links/survey.hpp"
#include "results/compare/link_rows.hpp"
#include "results/schema/table.hpp"

namespace fabmark::bench {

/// What --expect and --threshold ask of every link.
struct Expectation {
  double mb_per_s;
  double least_mb_per_s;
  bool missed_by_all = false;  ///< nodes and links are then held to the fabric's own good link
};

/// A survey and its diagnosis, put into words and rows.
class LinkReport {
 public:
  LinkReport(const Survey& survey, const results::LinkStandard& standard, results::Diagnosis diagnosis,
             std::optional<Expectation> expected = {}, results::RateUnit unit = {});

  bool healthy() const { return diagnosis_.healthy() && !below_expectation(); }
  bool below_expectation() const { return expected_ && expected_->missed_by_all; }

  /// The link, its figures and what was found about it.
  Result row(const LinkResult& result, results::LinkFigure figure) const;

  /// The two matrices, and a line for each slow node and link.
  std::string text() const;

  /// As JSON values. A pair that is slow both ways is listed once.
  std::vector<std::string> slow_nodes() const;
  std::vector<std::string> slow_cards() const;
  std::vector<std::string> slow_links() const;
  std::vector<std::string> wrong_links() const;

 private:
  std::string matrix_text(results::LinkFigure figure) const;
  std::string describe_slowness(results::LinkEnds ends, const results::RateUnit& unit) const;
  std::string line_for(const results::SlowNode& slow) const;
  std::string standard_text() const;
  std::string json_of(results::LinkEnds ends) const;
  bool is_named(results::LinkEnds ends) const;

  const Survey& survey_;
  results::LinkStandard standard_;
  results::Diagnosis diagnosis_;
  std::optional<Expectation> expected_;
  results::RateUnit unit_;  // of text(); rows keep MB/sec
};

}  // namespace fabmark::bench
