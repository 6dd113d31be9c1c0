#pragma once

#include <cstddef>
#include <cstdint>

// The vocabulary in which algorithms describe one rank's work on one tile. An algorithm never communicates.
//
// A send never blocks and is not buffered: its source may be read at any time until the peer has received it.
// A receive blocks, but the data may land in its target at any time after the peer has sent it. So an
// algorithm overwrites what it has sent, and expects data where it has worked, only when a chain of messages
// orders the two. Messages between two ranks match in order. The checker tests all of this.
namespace fabmark::coll {

enum class Area : std::uint8_t { none, input, addend, output, scratch, message };

/// A position in elements: from the tile's start in a caller's buffer, or from the start of the tile's
/// scratch.
struct Region {
  Area area = Area::none;
  std::size_t offset = 0;

  constexpr Region operator+(std::size_t elements) const { return {area, offset + elements}; }
  bool operator==(const Region&) const = default;
};

/// As an operand, the next message from the step's peer. Whoever runs the step finds a place for it, which
/// inside a node is simply where the peer holds it.
inline constexpr Region incoming{Area::message};

inline constexpr int nobody = -1;

struct Step {
  enum class Kind : std::uint8_t { send, receive, compute, pack, unpack };

  Kind kind = Kind::compute;
  int peer = nobody;
  std::size_t length = 0;
  Region target;
  Region left;
  Region right;

  bool sends() const { return kind == Kind::send; }
  bool receives() const { return kind != Kind::send && peer != nobody; }
};

constexpr Step send(int peer, Region source, std::size_t length) {
  return {Step::Kind::send, peer, length, {}, source, {}};
}

constexpr Step receive(int peer, Region target, std::size_t length) {
  return {Step::Kind::receive, peer, length, target, incoming, {}};
}

/// Unlike `receive`, `copy(target, incoming, length, peer)` leaves the target alone until its turn.
constexpr Step copy(Region target, Region source, std::size_t length, int peer = nobody) {
  return {Step::Kind::compute, peer, length, target, source, {}};
}

/// target = left OP right, with the collective's operation. One operand may be `incoming` from `peer`.
constexpr Step combine(Region target, Region left, Region right, std::size_t length, int peer = nobody) {
  return {Step::Kind::compute, peer, length, target, left, right};
}

}  // namespace fabmark::coll
