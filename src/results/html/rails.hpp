#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/compare/result_set.hpp"

namespace fabmark::results {

/// Puts node2 before node10.
struct HostOrder {
  bool operator()(const std::string& a, const std::string& b) const;
};

/// The rows of fabmark-links for each rail, under the names of its cards. A rail is all the cards that links
/// join, since it may have another name on each node. Rows without a domain are under an empty name.
std::map<std::string, std::vector<const ResultSet::Entry*>, HostOrder> rails_of(const ResultSet& run);

}  // namespace fabmark::results
