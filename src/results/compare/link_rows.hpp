#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "results/compare/row_key.hpp"

// How fabmark-links names its rows, and how the report reads them back.
namespace fabmark::results {

inline constexpr std::string_view links_benchmark = "links";

/// A row's note has a remark that starts with one of these for each finding about its link.
inline constexpr std::string_view slow_node_note = "slow node";
inline constexpr std::string_view slow_link_note = "slow link";
inline constexpr std::string_view wrong_link_note = "wrong data on";
inline constexpr std::string_view slow_fabric_note = "the whole fabric is below expectation";

/// With --expect, a bandwidth row's note has this, and then the MB/sec.
inline constexpr std::string_view expected_note = "expected MB/sec:";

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
