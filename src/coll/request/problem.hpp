#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "fabmark/options.hpp"
#include "util/names.hpp"
#include "util/units.hpp"

namespace fabmark::coll {

enum class Collective {
  add_first,
  gather_first,
  allgather,
  allreduce,
  reduce_scatter,
  broadcast,
  alltoall,
  barrier
};

constexpr auto names_of(Collective) {
  return std::array{"add-first",      "gather-first", "allgather", "allreduce",
                    "reduce-scatter", "broadcast",    "alltoall",  "barrier"};
}

constexpr bool is_allgather_add(Collective collective) {
  return collective == Collective::add_first || collective == Collective::gather_first;
}
constexpr bool gathers(Collective collective) {
  return is_allgather_add(collective) || collective == Collective::allgather;
}

/// The collectives that gather share allgather's algorithms.
constexpr Collective family_of(Collective collective) {
  return gathers(collective) ? Collective::allgather : collective;
}

/// The kinds of memory that a collective works on.
enum class Area : std::uint8_t { none, input, addend, output, scratch, message };

template <class Value>
using PerArea = std::array<Value, 5>;  ///< by index_of(), up to scratch
constexpr std::size_t index_of(Area area) { return static_cast<std::size_t>(area); }

inline constexpr std::array callers_areas{Area::input, Area::addend, Area::output};

/// A block of `count` elements, cut into tiles of `length`. The last may be shorter, or the only one empty.
struct Tiling {
  std::size_t count = 0;
  std::size_t length = 1;

  std::size_t tiles() const { return std::max<std::size_t>(divide_up(count, length), 1); }
  std::size_t length_of(std::size_t tile) const { return std::min(length, count - tile * length); }
};

/// What all ranks do together, for one tile.
struct Problem {
  Collective collective = Collective::barrier;
  std::size_t count = 0;   ///< elements in one rank's block
  std::size_t length = 0;  ///< those of them in this tile
  std::size_t element_size = 4;
  int root = 0;
  bool in_place = false;
  bool fuses_sends = true;  ///< the kernel that computes a result can also deliver it
  bool packed = false;      ///< allreduce over a layout: the tile is packed first and unpacked last
};

/// How many blocks each of the caller's buffers holds.
struct Blocks {
  std::size_t input;
  std::size_t addend;
  std::size_t output;

  std::size_t of(Area area) const { return std::array{input, addend, output}.at(index_of(area) - 1); }
};

constexpr Blocks blocks_of(Collective collective, int ranks) {
  const auto all = static_cast<std::size_t>(ranks);
  // clang-format off
  switch (collective) {
    case Collective::add_first:      return {1, 1, all};
    case Collective::gather_first:   return {1, all, all};
    case Collective::allgather:      return {1, 0, all};
    case Collective::allreduce:      return {1, 0, 1};
    case Collective::reduce_scatter: return {all, 0, 1};
    case Collective::broadcast:      return {0, 0, 1};
    case Collective::alltoall:       return {all, 0, all};
    case Collective::barrier:        break;
  }
  // clang-format on
  return {0, 0, 0};
}

}  // namespace fabmark::coll

namespace fabmark {

constexpr auto names_of(Algorithm) {
  return std::array{"auto",         "ring",    "bruck",      "mesh",        "recursive-doubling",
                    "rabenseifner", "knomial", "node-aware", "socket-aware"};
}
constexpr auto names_of(Order) { return std::array{"add-first", "gather-first"}; }
constexpr auto names_of(Progress) { return std::array{"inline", "server"}; }

}  // namespace fabmark
