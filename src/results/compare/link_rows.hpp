#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "results/schema/facts.hpp"

// The rows of fabmark-links, as the program itself, the report and the verdicts speak of them.
namespace fabmark::results {

enum class LinkFigure { bandwidth, latency };

constexpr auto names_of(LinkFigure) { return std::array{"bandwidth", "latency"}; }

inline LinkFigure figure_of(const Facts& link) {
  return link.metric == rate_metric ? LinkFigure::bandwidth : LinkFigure::latency;
}

/// How messages begin that name a finding.
inline constexpr std::string_view slow_node_note = "slow node";
inline constexpr std::string_view slow_link_note = "slow link";
inline constexpr std::string_view slow_rail_note = "slow rail";
inline constexpr std::string_view wrong_link_note = "wrong data on";
inline constexpr std::string_view slow_fabric_note = "the whole fabric is below expectation";

/// A link's findings in words, such as "slow node node3 on mlx5_1".
std::vector<std::string> findings_in_words(const Facts& link, bool has_wrong_data);

}  // namespace fabmark::results
