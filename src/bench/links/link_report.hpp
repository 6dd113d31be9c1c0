#pragma once

#include <algorithm>
#include <nlohmann/json_fwd.hpp>
#include <string>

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

/// One rail's survey and what was concluded from it, which this puts into words, rows and JSON.
class LinkReport {
 public:
  LinkReport(Survey empty, results::RateUnit unit) : survey(std::move(empty)), unit_(unit) {}

  Survey survey;
  results::LinkStandard standard;
  results::Diagnosis diagnosis;
  std::optional<Expectation> expected;
  const LinkReport* faster_rail = nullptr;  ///< set if this rail as a whole is slow beside that one

  results::RailSpeed speed() const {
    return {standard_of(survey.matrix()).mb_per_s, survey.reported_speed()};
  }

  bool healthy() const { return diagnosis.healthy() && !below_expectation() && faster_rail == nullptr; }
  bool below_expectation() const { return expected && expected->missed_by_all; }

  /// Adds the link, its figures and what was found about it to `row`.
  void describe(const LinkResult& result, results::LinkFigure figure, Result& row) const;

  /// The two matrices, and a line for each finding.
  std::string text() const;

  /// Adds to the members that --json has after its rows. A pair that is slow both ways is listed once.
  void add_findings(nlohmann::ordered_json& members) const;

 private:
  std::string matrix_text(results::LinkFigure figure) const;
  std::string describe_slowness(results::LinkEnds ends, const results::RateUnit& unit) const;
  std::string line_for(const results::SlowNode& slow) const;
  std::string standard_text() const;
  bool is_named(results::LinkEnds ends) const { return std::ranges::binary_search(diagnosis.links, ends); }

  results::RateUnit unit_;  // of text(); rows keep MB/sec
};

}  // namespace fabmark::bench
