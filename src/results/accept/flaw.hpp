#pragma once

#include <array>
#include <map>
#include <string>

#include "results/schema/result.hpp"

namespace fabmark::results {

/// A row with a flaw did not measure the fabric that its limits are for. It fails its check whatever its
/// figures are, unless the check allows the flaw.
enum class Flaw {
  one_node,     ///< a benchmark of links ran on a single node
  fallback,     ///< TCP or UDP carried the row, because RDMA failed
  failed_rail,  ///< the survey of links left out an RDMA card that it could not open
};

constexpr auto names_of(Flaw) { return std::array{"one-node", "fallback", "failed-rail"}; }

/// Each with its cause in words.
std::map<Flaw, std::string> flaws_of(const Result& row);

}  // namespace fabmark::results
