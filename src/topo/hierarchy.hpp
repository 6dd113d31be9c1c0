#pragma once

#include <functional>
#include <vector>

namespace fabmark::topo {

/// A tree whose leaves are the ranks. From the bottom, its groups are the ranks that share a last-level
/// cache, a NUMA node, a socket and a node, and at the top all ranks. A level that would join nothing is left
/// out, and one whose groups would have too many children becomes several. Every rank is at the same depth.
class Hierarchy {
 public:
  /// As many streams as a core's prefetchers follow well, and as many ranks as commonly share a cache.
  static constexpr int most_children = 8;

  struct Level {
    std::vector<std::vector<int>>
        children;             ///< of each group: groups of the level below, or at level 0 ranks
    std::vector<int> parent;  ///< of each child
    std::vector<int> place;   ///< of each child, among its parent's children
    int widest = 1;           ///< the most children of any group
    int even_cut = 1;         ///< the number of slices that the children of all groups share most evenly
  };

  explicit Hierarchy(int ranks);

  /// Adds the levels that join the top groups for whose ranks `domain_of` is equal.
  void join(const std::function<int(int rank)>& domain_of, bool within_a_node);

  int levels() const { return static_cast<int>(levels_.size()); }
  const Level& operator[](int level) const { return levels_[level]; }

  /// The levels below this number lie inside a node.
  int node_levels() const { return node_levels_; }

  /// The group that holds a rank. At level -1, each rank is a group by itself.
  int group_of(int level, int rank) const {
    for (int below = 0; below <= level; ++below) rank = levels_[below].parent[rank];
    return rank;
  }

  /// Which child of its group at this level a rank lies in.
  int place_of(int level, int rank) const { return levels_[level].place[group_of(level - 1, rank)]; }

 private:
  std::vector<Level> levels_;
  std::vector<int> first_ranks_;  // of each top group
  int node_levels_ = 0;
};

}  // namespace fabmark::topo
