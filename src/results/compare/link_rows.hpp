#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "results/compare/row_key.hpp"

// How fabmark-links names its rows, and how the report reads them back.
namespace fabmark::results {

inline constexpr std::string_view links_benchmark = "links";

/// The note of a row whose link was named starts with one of these.
inline constexpr std::string_view slow_node_note = "slow node";
inline constexpr std::string_view slow_link_note = "slow link";

enum class LinkFigure { bandwidth, latency };

constexpr auto names_of(LinkFigure) { return std::array{"bandwidth", "latency"}; }

struct LinkVariant {
  LinkFigure figure;
  std::string_view from;
  std::string_view to;

  /// "bandwidth node1 -> node2"
  std::string text() const;

  /// Points into the key. Nothing for a row of another benchmark.
  static std::optional<LinkVariant> of(const RowKey& key);
};

}  // namespace fabmark::results
