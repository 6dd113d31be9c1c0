#pragma once

#include <cstddef>
#include <cstdint>

#include "coll/request/problem.hpp"

// The vocabulary in which algorithms describe one rank's work on one tile. An algorithm never communicates.
//
// A send never blocks and is not buffered: its source may be read at any time until the peer has received it.
// A receive blocks, but the data may land in its target at any time after the peer has sent it. So an
// algorithm overwrites what it has sent, and expects data where it has worked, only when a chain of messages
// orders the two. Messages between two ranks match in order. The checker tests all of this.
namespace fabmark::coll {

/// A position in elements: from the tile's start in a caller's buffer, or from the start of the tile's
/// scratch.
struct BufferRef {
  Area area = Area::none;
  std::size_t offset = 0;

  constexpr BufferRef operator+(std::size_t elements) const { return {area, offset + elements}; }
  bool operator==(const BufferRef&) const = default;
};

/// As an operand, the next message from the step's peer. The binder finds memory for it: inside a node, the
/// memory in which the peer holds it.
inline constexpr BufferRef incoming{Area::message};

inline constexpr int nobody = -1;

struct Step {
  enum class Kind : std::uint8_t { send, receive, compute, term, fold, divide, pack, unpack };

  Kind kind = Kind::compute;
  int peer = nobody;
  std::size_t length = 0;
  BufferRef target;
  BufferRef left;
  BufferRef right;

  /// A wide value is an fp32 in the room of two 16-bit elements. It counts once in `length`.
  bool wide_sources = false;
  bool wide_target = false;

  constexpr Step with_widths(bool of_sources, bool of_target) const {
    return {kind, peer, length, target, left, right, of_sources, of_target};
  }

  bool sends() const { return kind == Kind::send; }
  bool computes() const { return kind == Kind::compute || kind == Kind::fold || kind == Kind::divide; }
  bool copies() const {
    return (kind == Kind::receive || kind == Kind::compute) && right.area == Area::none &&
           wide_sources == wide_target;
  }
  bool receives() const { return kind != Kind::send && peer != nobody; }
};

constexpr Step send(int peer, BufferRef source, std::size_t length) {
  return {Step::Kind::send, peer, length, {}, source, {}};
}

constexpr Step receive(int peer, BufferRef target, std::size_t length) {
  return {Step::Kind::receive, peer, length, target, incoming, {}};
}

/// Unlike `receive`, `copy(target, incoming, length, peer)` does not write the target before this step.
constexpr Step copy(BufferRef target, BufferRef source, std::size_t length, int peer = nobody) {
  return {Step::Kind::compute, peer, length, target, source, {}};
}

/// target = left OP right, with the collective's operation. One operand may be `incoming` from `peer`.
constexpr Step combine(BufferRef target, BufferRef left, BufferRef right, std::size_t length,
                       int peer = nobody) {
  return {Step::Kind::compute, peer, length, target, left, right};
}

/// Names one operand of the fold that follows. It may be `incoming` from `peer`.
constexpr Step term(BufferRef source, std::size_t length, int peer = nobody) {
  return {Step::Kind::term, peer, length, {}, source, {}};
}

/// target = the two to eight terms just before this step, combined from left to right in one pass. 16-bit
/// elements are combined as fp32, and rounded once.
constexpr Step fold(BufferRef target, std::size_t length) {
  return {Step::Kind::fold, nobody, length, target, {}, {}};
}

/// Says that `data` holds the terms of all ranks, and has not been sent yet. An average is divided here.
constexpr Step finish_reduction(BufferRef data, std::size_t length) {
  return {Step::Kind::divide, nobody, length, data, data, {}};
}

}  // namespace fabmark::coll
