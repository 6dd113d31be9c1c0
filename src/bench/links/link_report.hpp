#pragma once

#include <string>
#include <vector>

#include "bench/links/survey.hpp"
#include "results/compare/link_rows.hpp"

namespace fabmark {

/// A survey and its diagnosis, put into words and rows.
class LinkReport {
 public:
  LinkReport(const Survey& survey, const LinkStandard& standard, Diagnosis diagnosis);

  bool healthy() const { return diagnosis_.healthy(); }

  /// The variant, the figures and the note.
  Result row(const Sounding& sounding, LinkFigure figure) const;

  /// The two matrices, and a line for each slow node and link.
  std::string text() const;

  std::string slow_nodes_json() const;

  /// A pair that is slow both ways is listed once.
  std::string slow_links_json() const;

 private:
  std::string matrix_text(LinkFigure figure) const;
  std::string symptom_of(LinkEnds ends) const;
  std::string line_for(const SlowNode& slow) const;
  bool is_named(LinkEnds ends) const;

  const Survey& survey_;
  LinkStandard standard_;
  Diagnosis diagnosis_;
};

}  // namespace fabmark
