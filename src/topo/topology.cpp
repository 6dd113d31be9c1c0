#include "topo/topology.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::topo {
Topology::Topology(std::span<const Position> positions) {
  std::map<int, int> node_numbers;
  std::map<std::pair<int, int>, int> socket_numbers;
  for (const Position& position : positions) {
    const int rank = ranks();
    const auto [node, new_node] = node_numbers.emplace(position.node, nodes());
    if (new_node) {
      nodes_.emplace_back();
      sockets_of_node_.emplace_back();
    }
    const auto [socket, new_socket] =
        socket_numbers.emplace(std::pair(position.node, position.socket), sockets_.size());
    if (new_socket) {
      sockets_.emplace_back();
      sockets_of_node_[node->second].push_back(socket->second);
    }
    node_of_.push_back(node->second);
    socket_of_.push_back(socket->second);
    nodes_[node->second].push_back(rank);
    sockets_[socket->second].push_back(rank);
  }
  for (const auto& node : nodes_) smallest_node_ = std::min(smallest_node_, static_cast<int>(node.size()));
  for (const auto& socket : sockets_)
    smallest_socket_ = std::min(smallest_socket_, static_cast<int>(socket.size()));
}

Topology Topology::parse(std::string_view text) {
  std::vector<Position> positions;
  Position position;
  for (const std::string_view node : split(text, ',')) {
    for (const std::string_view socket : split(node, '+')) {
      positions.insert(positions.end(), parse_whole(socket, 1, max_ranks), position);
      if (positions.size() > max_ranks) fail<UsageError>("a topology has at most {} ranks", max_ranks);
      ++position.socket;
    }
    ++position.node;
  }
  return Topology(positions);
}

Topology Topology::of_group(std::span<const int> members) const {
  std::vector<Position> positions;
  for (const int rank : members) positions.push_back({node_of(rank), socket_of(rank)});
  return Topology(positions);
}

std::string Topology::text() const {
  std::string text;
  for (const auto& sockets : sockets_of_node_) {
    for (const int socket : sockets) {
      if (!text.empty()) text += socket == sockets.front() ? ',' : '+';
      text += std::to_string(sockets_[socket].size());
    }
  }
  return text;
}

}  // namespace fabmark::topo
