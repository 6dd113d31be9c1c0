#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fabmark::topo {

/// The most ranks that a message's tag can tell apart.
inline constexpr int max_ranks = 1 << 20;

/// Which ranks share a node and which a socket, in any placement and in O(P) memory.
/// Nodes, sockets and their members are all in the order of their lowest rank.
class Topology {
 public:
  /// Where a rank runs. Any numbers will do: ranks share a node if `node` is equal, and a socket if both are.
  struct Position {
    int node = 0;
    int socket = 0;
  };

  explicit Topology(std::span<const Position> positions);

  /// "2+1,1": nodes (commas) of sockets (plus signs) of these sizes, filled with consecutive ranks.
  static Topology parse(std::string_view text);

  /// Of these ranks alone, numbered in this order.
  Topology of_group(std::span<const int> members) const;

  int ranks() const { return static_cast<int>(node_of_.size()); }
  int nodes() const { return static_cast<int>(nodes_.size()); }
  int node_of(int rank) const { return node_of_[rank]; }
  int socket_of(int rank) const { return socket_of_[rank]; }

  const std::vector<int>& node(int index) const { return nodes_[index]; }
  const std::vector<int>& socket(int index) const { return sockets_[index]; }
  const std::vector<int>& sockets_of_node(int index) const { return sockets_of_node_[index]; }

  int smallest_node() const { return smallest_node_; }
  int smallest_socket() const { return smallest_socket_; }

  /// In the notation of parse().
  std::string text() const;

 private:
  std::vector<int> node_of_;
  std::vector<int> socket_of_;
  std::vector<std::vector<int>> nodes_;
  std::vector<std::vector<int>> sockets_;
  std::vector<std::vector<int>> sockets_of_node_;
  int smallest_node_ = max_ranks;
  int smallest_socket_ = max_ranks;
};

}  // namespace fabmark::topo
