#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "results/accept/check.hpp"
#include "results/accept/short_list.hpp"

namespace fabmark::results {

/// Finds the checks whose `where` a row meets, without trying each check. The conditions form a prefix tree,
/// in the order in which each check lists them, and a row goes down only the edges that its cells select.
class CheckIndex {
 public:
  /// Adds the next check; they are numbered from 0. The conditions must outlive the index.
  void add(std::span<const Condition> where);

  std::vector<std::size_t> checks_for(const Result& row);

  /// For a check that no row has met: the first condition that left none, and what the rows had there. Empty
  /// if there was no row at all.
  std::string mismatch_of(std::size_t check) const;

 private:
  struct Node;

  /// The children of a node whose conditions are on one column.
  struct Edges {
    /// By each value of their condition, or for a pattern by a text that every matching cell contains.
    std::multimap<std::string_view, Node*> by_text;
    std::set<std::size_t> pattern_text_sizes;
    ShortList cells;  ///< of the rows that came here
  };

  struct Node {
    const Condition* condition = nullptr;
    std::map<const Column*, Edges> edges;
    std::vector<std::size_t> checks;  ///< that have no further condition
    std::uint64_t last_row = 0;       ///< that came here, counted from 1
  };

  Node& child_of(Node& parent, const Condition& condition);
  void follow(Edges& edges, const std::string& cell, std::vector<Node*>& reached) const;

  std::deque<Node> nodes_ = std::deque<Node>(1);  ///< the root comes first
  std::vector<std::vector<const Node*>> paths_;   ///< of each check, from the root
  std::uint64_t rows_ = 0;
};

}  // namespace fabmark::results
