#include "topo/hierarchy.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace fabmark::topo {
namespace {

/// With `slices` dealt out to a group of `size`, its busiest child folds ceil(slices / size) of them, each
/// from `size` terms. This is the size for which the busiest child of any group has least to do.
int most_even_cut(const std::set<int>& sizes) {
  return std::ranges::min(sizes, {}, [&](int slices) {
    int most_terms = 0;
    for (const int size : sizes) most_terms = std::max(most_terms, (slices + size - 1) / size * size);
    return static_cast<double>(most_terms) / slices;
  });
}

/// Cuts the members of each domain into the fewest groups, of about equal size.
Hierarchy::Level level_over(const std::map<int, std::vector<int>>& domains, std::size_t members) {
  Hierarchy::Level level{.parent = std::vector<int>(members), .place = std::vector<int>(members)};
  std::set<int> sizes;
  for (const auto& [domain, inside] : domains) {
    const auto count = std::ssize(inside);
    const auto groups = (count + Hierarchy::most_children - 1) / Hierarchy::most_children;
    for (std::ptrdiff_t group = 0; group < groups; ++group) {
      const std::vector<int>& children = level.children.emplace_back(
          inside.begin() + group * count / groups, inside.begin() + (group + 1) * count / groups);
      sizes.insert(static_cast<int>(children.size()));
      for (int place = 0; place < std::ssize(children); ++place) {
        level.parent[children[place]] = static_cast<int>(level.children.size()) - 1;
        level.place[children[place]] = place;
      }
    }
  }
  level.widest = *sizes.rbegin();
  level.even_cut = most_even_cut(sizes);
  return level;
}

}  // namespace

Hierarchy::Hierarchy(int ranks) : first_ranks_(static_cast<std::size_t>(ranks)) {
  std::iota(first_ranks_.begin(), first_ranks_.end(), 0);
}

void Hierarchy::join(const std::function<int(int rank)>& domain_of, bool within_a_node) {
  while (true) {
    std::map<int, std::vector<int>> domains;
    for (int group = 0; group < std::ssize(first_ranks_); ++group)
      domains[domain_of(first_ranks_[group])].push_back(group);
    if (domains.size() == first_ranks_.size()) break;

    std::vector<int> first_ranks;
    for (const auto& children : levels_.emplace_back(level_over(domains, first_ranks_.size())).children)
      first_ranks.push_back(first_ranks_[children.front()]);
    first_ranks_ = std::move(first_ranks);
  }
  if (within_a_node) node_levels_ = levels();
}

}  // namespace fabmark::topo
