#pragma once

#include <string>
#include <vector>

#include "bench/links/survey.hpp"
#include "results/compare/link_rows.hpp"

namespace fabmark::bench {

/// A survey and its diagnosis, put into words and rows.
class LinkReport {
 public:
  LinkReport(const Survey& survey, const results::LinkStandard& standard, results::Diagnosis diagnosis);

  bool healthy() const { return diagnosis_.healthy(); }

  /// The variant, the figures and the note.
  Result row(const LinkResult& result, results::LinkFigure figure) const;

  /// The two matrices, and a line for each slow node and link.
  std::string text() const;

  std::string slow_nodes_json() const;

  /// A pair that is slow both ways is listed once.
  std::string slow_links_json() const;

 private:
  std::string matrix_text(results::LinkFigure figure) const;
  std::string describe_slowness(results::LinkEnds ends) const;
  std::string line_for(const results::SlowNode& slow) const;
  bool is_named(results::LinkEnds ends) const;

  const Survey& survey_;
  results::LinkStandard standard_;
  results::Diagnosis diagnosis_;
};

}  // namespace fabmark::bench
