#pragma once

#include <map>
#include <string>
#include <vector>

#include "bench/links/coordinator.hpp"
#include "results/compare/link_diagnosis.hpp"

namespace fabmark::bench {

/// All that has been measured of a cluster's links.
class Survey {
 public:
  explicit Survey(std::vector<std::string> hosts) : hosts_(std::move(hosts)), matrix_(hosts_.size()) {}

  /// Keeps a link's best figures, and all its wrong data.
  void add(const LinkResult& result, bool alone);

  const std::vector<std::string>& hosts() const { return hosts_; }
  const results::LinkMatrix& matrix() const { return matrix_; }
  const std::map<results::LinkEnds, LinkResult>& best() const { return best_; }

  /// "node1 -> node2"
  std::string name(results::LinkEnds ends) const { return hosts_[ends.from] + " -> " + hosts_[ends.to]; }

 private:
  std::vector<std::string> hosts_;
  results::LinkMatrix matrix_;
  std::map<results::LinkEnds, LinkResult> best_;
};

}  // namespace fabmark::bench
