#include "results/accept/cluster_facts.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fabmark::results {

void ClusterFacts::add(const Result& row) {
  if (!row.started_at.empty()) days_.insert(row.started_at.substr(0, row.started_at.find_first_of("T ")));
  if (row.hosts != last_hosts_) {
    last_hosts_ = row.hosts;
    // A long list of hosts ends in "and 100 more".
    for (const std::string_view host :
         words_of(std::string_view(row.hosts).substr(0, row.hosts.find(" and "))))
      hosts_.emplace(host);
  }
  if (!row.is_link()) return;
  hosts_.insert({row.from_host, row.to_host});
  const LinkFigure figure = figure_of(row);
  const Result::Real value = figure == LinkFigure::bandwidth ? row.mb_per_s : row.p50_us;
  if (!(value > 0)) return;
  const auto add_to = [&value](Mean& mean) { mean.sum += *value, mean.count += 1; };
  if (row.findings.contains(LinkFinding::slow_node)) {
    add_to(blamed_[{figure, row.slow_node, row.slow_card, "", row.from_host == row.slow_node}]);
  } else if (row.findings.contains(LinkFinding::slow_link)) {
    add_to(
        blamed_[{figure, "", row.slow_card, fmt::format("from {} to {}", row.from_host, row.to_host), true}]);
  } else {
    add_to(healthy_[{figure, ""}]);
    if (!row.domain.empty()) add_to(healthy_[{figure, row.domain}]);
  }
}

std::string ClusterFacts::dates() const {
  if (days_.size() <= 1) return joined(days_, "");
  return fmt::format("{} to {}", *days_.begin(), *days_.rbegin());
}

std::vector<ClusterFacts::SlowPart> ClusterFacts::slow_parts() const {
  std::vector<SlowPart> parts;
  for (const auto& [blamed, mean] : blamed_) {
    auto peers = healthy_.find({blamed.figure, blamed.card});
    if (peers == healthy_.end()) peers = healthy_.find({blamed.figure, ""});
    if (peers == healthy_.end()) continue;
    const double ratio = mean.value() / peers->second.value();
    std::string subject = blamed.node.empty() ? "the link " + blamed.link : blamed.node;
    append_item(subject, " on ", blamed.card);
    if (blamed.figure == LinkFigure::latency) {
      parts.push_back({blamed.node,
                       fmt::format("{} has {:.1f} times the latency of its peers", subject, ratio), 1 / ratio,
                       true});
      continue;
    }
    Blamed other_way = blamed;
    other_way.sends = !blamed.sends;
    const char* verb = blamed.node.empty()           ? "runs"
                       : blamed_.contains(other_way) ? "sends and receives"
                       : blamed.sends                ? "sends"
                                                     : "receives";
    parts.push_back({blamed.node,
                     fmt::format("{} {} at {:.0f}% of its peers' speed", subject, verb, 100 * ratio), ratio,
                     false});
  }
  std::ranges::stable_sort(
      parts, {}, [](const SlowPart& part) { return std::pair(part.is_slow_in_latency, part.share); });
  std::set<std::string> named;
  std::erase_if(parts,
                [&](const SlowPart& part) { return !part.node.empty() && !named.insert(part.node).second; });
  return parts;
}

}  // namespace fabmark::results
