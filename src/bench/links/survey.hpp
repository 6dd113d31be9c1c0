#pragma once

#include <map>
#include <string>
#include <vector>

#include "bench/links/crew.hpp"
#include "results/compare/link_diagnosis.hpp"

namespace fabmark {

/// All that has been measured of a cluster's links.
class Survey {
 public:
  explicit Survey(std::vector<std::string> hosts) : hosts_(std::move(hosts)), matrix_(hosts_.size()) {}

  /// Keeps a link's best figures, and all its wrong data.
  void add(const Sounding& sounding, bool alone);

  const std::vector<std::string>& hosts() const { return hosts_; }
  const LinkMatrix& matrix() const { return matrix_; }
  const std::map<LinkEnds, Sounding>& best() const { return best_; }

  /// "node1 -> node2"
  std::string name(LinkEnds ends) const { return hosts_[ends.from] + " -> " + hosts_[ends.to]; }

 private:
  std::vector<std::string> hosts_;
  LinkMatrix matrix_;
  std::map<LinkEnds, Sounding> best_;
};

}  // namespace fabmark
