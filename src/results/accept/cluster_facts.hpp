#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "results/compare/link_rows.hpp"
#include "results/html/rails.hpp"

namespace fabmark::results {

/// What all rows together say about the cluster: when and where they ran, and which parts of it are slow.
class ClusterFacts {
 public:
  /// A node or a link that fabmark-links has named.
  struct SlowPart {
    std::string node;  ///< empty for a link
    std::string text;  ///< "node3 sends at 60% of its peers' speed"
    double share;      ///< of its peers' speed
    bool is_slow_in_latency;
  };

  void add(const Result& row);

  /// The first and the last day, or nothing.
  std::string dates() const;
  const std::set<std::string, HostOrder>& hosts() const { return hosts_; }

  /// The slowest first.
  std::vector<SlowPart> slow_parts() const;

 private:
  struct Mean {
    double sum = 0;
    double count = 0;

    double value() const { return sum / count; }
  };

  /// Links that are blamed on one node and go one way, or a single link.
  struct Blamed {
    LinkFigure figure;
    std::string node;
    std::string card;
    std::string link;
    bool sends;

    auto operator<=>(const Blamed&) const = default;
  };

  std::set<std::string, HostOrder> hosts_;
  std::string last_hosts_;
  std::set<std::string> days_;
  std::map<std::pair<LinkFigure, std::string>, Mean> healthy_;  // by card, and under "" for all
  std::map<Blamed, Mean> blamed_;
};

}  // namespace fabmark::results
