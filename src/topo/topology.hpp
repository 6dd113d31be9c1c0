#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "topo/hierarchy.hpp"

namespace fabmark::topo {

/// The most ranks that a message's tag can tell apart.
inline constexpr int max_ranks = 1 << 20;

/// Which ranks share a node, a socket, a NUMA node or a last-level cache, in any placement and in O(P)
/// memory. Nodes, sockets and their members are all in the order of their lowest rank.
class Topology {
 public:
  /// Where a rank runs. Any numbers will do: ranks share a domain if its number and all before it are equal.
  struct Position {
    int node = 0;
    int socket = 0;
    int numa_node = 0;
    int cache = 0;

    auto operator<=>(const Position&) const = default;
  };

  explicit Topology(std::span<const Position> positions);

  /// "2+1,1": nodes (commas) of sockets (plus signs) of these sizes, filled with consecutive ranks.
  /// "4:4/8" is one socket with two NUMA nodes (slashes), of which the first has two caches (colons).
  /// "16x4+4" is 16 nodes of "4+4".
  static Topology parse(std::string_view text);

  /// Of these ranks alone, numbered in this order.
  Topology of_group(std::span<const int> members) const;

  int ranks() const { return static_cast<int>(positions_.size()); }
  int nodes() const { return static_cast<int>(nodes_.size()); }
  const Position& position(int rank) const { return positions_[rank]; }
  int node_of(int rank) const { return positions_[rank].node; }
  int socket_of(int rank) const { return positions_[rank].socket; }

  const std::vector<int>& node(int index) const { return nodes_[index]; }
  const std::vector<int>& socket(int index) const { return sockets_[index]; }
  const std::vector<int>& sockets_of_node(int index) const { return sockets_of_node_[index]; }

  int smallest_node() const { return smallest_node_; }
  int smallest_socket() const { return smallest_socket_; }

  /// In the notation of parse().
  std::string text() const;
  std::string nodes_and_sockets() const;

  const Hierarchy& hierarchy() const { return hierarchy_; }

 private:
  std::vector<Position> positions_;
  Hierarchy hierarchy_;
  std::vector<std::vector<int>> nodes_;
  std::vector<std::vector<int>> sockets_;
  std::vector<std::vector<int>> sockets_of_node_;
  int smallest_node_ = max_ranks;
  int smallest_socket_ = max_ranks;
};

}  // namespace fabmark::topo
