#include "results/accept/check_index.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fabmark::results {
namespace {

/// The value itself, or the longest part of a pattern that fnmatch takes literally.
std::string_view literal_part(std::string_view value) {
  if (!is_pattern(value)) return value;
  return std::ranges::max(split(value.substr(0, value.find_first_of("?[\\")), '*'), {},
                          &std::string_view::size);
}

}  // namespace

void CheckIndex::add(std::span<const Condition> where) {
  Node* node = &nodes_.front();
  std::vector<const Node*>& path = paths_.emplace_back(1, node);
  for (const Condition& condition : where) {
    node = &child_of(*node, condition);
    path.push_back(node);
  }
  node->checks.push_back(paths_.size() - 1);
}

CheckIndex::Node& CheckIndex::child_of(Node& parent, const Condition& condition) {
  Edges& edges = parent.edges[condition.column];
  for (auto [edge, end] = edges.by_text.equal_range(literal_part(condition.values[0])); edge != end; ++edge) {
    if (edge->second->condition->values == condition.values) return *edge->second;
  }
  Node& child = nodes_.emplace_back(Node{&condition});
  for (const std::string& value : condition.values) {
    edges.by_text.emplace(literal_part(value), &child);
    if (is_pattern(value)) edges.pattern_text_sizes.insert(literal_part(value).size());
  }
  return child;
}

void CheckIndex::follow(Edges& edges, const std::string& cell, std::vector<Node*>& reached) const {
  edges.cells.add(cell);
  const auto look_up = [&](std::string_view text) {
    for (auto [edge, end] = edges.by_text.equal_range(text); edge != end; ++edge) {
      Node& child = *edge->second;
      if (child.last_row == rows_ || !child.condition->matches(cell)) continue;
      child.last_row = rows_;
      reached.push_back(&child);
    }
  };
  look_up(cell);
  for (const std::size_t size : edges.pattern_text_sizes) {
    for (std::size_t start = 0; start + size <= cell.size(); ++start)
      look_up(std::string_view(cell).substr(start, size));
  }
}

std::vector<std::size_t> CheckIndex::checks_for(const Result& row) {
  ++rows_;
  std::vector<std::size_t> checks;
  for (std::vector<Node*> reached{&nodes_.front()}; !reached.empty();) {
    Node& node = *reached.back();
    reached.pop_back();
    checks.insert(checks.end(), node.checks.begin(), node.checks.end());
    for (auto& [column, edges] : node.edges) follow(edges, cell_in(row, *column), reached);
  }
  return checks;
}

std::string CheckIndex::mismatch_of(std::size_t check) const {
  const std::vector<const Node*>& path = paths_[check];
  const auto unmet = std::ranges::find(path.begin() + 1, path.end(), 0U, &Node::last_row);
  if (rows_ == 0 || unmet == path.end()) return "";
  const Condition& condition = *(*unmet)->condition;
  const ShortList& cells = unmet[-1]->edges.at(condition.column).cells;
  const auto quoted = [](const std::string& text) { return fmt::format("'{}'", excerpt(text)); };
  return fmt::format("{} is {}, not {}", condition.column->name, joined(cells.items(), " or ", quoted),
                     joined(condition.values, " or ", quoted));
}

}  // namespace fabmark::results
