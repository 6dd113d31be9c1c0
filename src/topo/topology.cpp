#include "topo/topology.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::topo {
namespace {

using Position = Topology::Position;

/// From the outermost domain to the innermost, with the characters that part them in a text.
constexpr std::array domains{&Position::node, &Position::socket, &Position::numa_node, &Position::cache};
constexpr std::string_view separators = ",+/:";

/// Numbers each kind of domain from 0 over the whole job, in the order of their lowest ranks.
std::vector<Position> renumbered(std::span<const Position> given) {
  std::vector<Position> positions(given.begin(), given.end());
  int Position::*outer = nullptr;
  for (const auto domain : domains) {
    std::map<std::pair<int, int>, int> numbers;
    for (Position& position : positions) {
      const std::pair key(outer != nullptr ? position.*outer : 0, position.*domain);
      position.*domain = numbers.emplace(key, numbers.size()).first->second;
    }
    outer = domain;
  }
  return positions;
}

/// Names only the outermost `depth` kinds of domain.
std::string text_of(std::vector<Position> positions, std::size_t depth) {
  std::ranges::sort(positions);
  std::string text;
  for (std::size_t first = 0, next = 1; next <= positions.size(); ++next) {
    std::size_t same = 0;
    while (next < positions.size() && same < depth &&
           positions[first].*domains[same] == positions[next].*domains[same])
      ++same;
    if (same == depth) continue;
    text += std::to_string(next - first);
    first = next;
    if (next < positions.size()) text += separators[same];
  }
  return text;
}

void add_node(std::string_view shape, int node, std::vector<Position>& positions) {
  for (Position position{node};;) {
    const std::size_t end = shape.find_first_of(separators);
    positions.insert(positions.end(), parse_whole(shape.substr(0, end), 1, max_ranks), position);
    if (positions.size() > max_ranks) fail<UsageError>("a topology has at most {} ranks", max_ranks);
    if (end == std::string_view::npos) return;
    ++(position.*domains[separators.find(shape[end])]);
    shape.remove_prefix(end + 1);
  }
}

}  // namespace

Topology::Topology(std::span<const Position> positions)
    : positions_(renumbered(positions)), hierarchy_(ranks()) {
  for (int rank = 0; rank < ranks(); ++rank) {
    if (node_of(rank) == nodes()) {
      nodes_.emplace_back();
      sockets_of_node_.emplace_back();
    }
    if (socket_of(rank) == std::ssize(sockets_)) {
      sockets_.emplace_back();
      sockets_of_node_[node_of(rank)].push_back(socket_of(rank));
    }
    nodes_[node_of(rank)].push_back(rank);
    sockets_[socket_of(rank)].push_back(rank);
  }
  for (const auto& node : nodes_) smallest_node_ = std::min(smallest_node_, static_cast<int>(node.size()));
  for (const auto& socket : sockets_)
    smallest_socket_ = std::min(smallest_socket_, static_cast<int>(socket.size()));

  std::for_each(domains.rbegin(), domains.rend(), [this](const auto domain) {
    hierarchy_.join([&](int rank) { return positions_[rank].*domain; }, true);
  });
  hierarchy_.join([](int /*rank*/) { return 0; }, false);
}

Topology Topology::parse(std::string_view text) {
  std::vector<Position> positions;
  int node = 0;
  for (std::string_view shape : split(text, ',')) {
    std::uint64_t copies = 1;
    if (const std::size_t times = shape.find('x'); times != std::string_view::npos) {
      copies = parse_whole(shape.substr(0, times), 1, max_ranks);
      shape.remove_prefix(times + 1);
    }
    while (copies-- > 0) add_node(shape, node++, positions);
  }
  return Topology(positions);
}

Topology Topology::of_group(std::span<const int> members) const {
  std::vector<Position> positions;
  for (const int rank : members) positions.push_back(positions_[rank]);
  return Topology(positions);
}

std::string Topology::text() const { return text_of(positions_, domains.size()); }

std::string Topology::nodes_and_sockets() const { return text_of(positions_, 2); }

}  // namespace fabmark::topo
