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
  barrier,
  reduce,
  gather,
  scatter
};

constexpr auto names_of(Collective) {
  return std::array{"add-first", "gather-first", "allgather", "allreduce", "reduce-scatter", "broadcast",
                    "alltoall",  "barrier",      "reduce",    "gather",    "scatter"};
}

constexpr bool is_allgather_add(Collective collective) {
  return collective == Collective::add_first || collective == Collective::gather_first;
}
constexpr bool is_allgather(Collective collective) {
  return is_allgather_add(collective) || collective == Collective::allgather;
}
constexpr bool reduces(Collective collective) {
  return collective == Collective::allreduce || collective == Collective::reduce_scatter ||
         collective == Collective::reduce;
}

constexpr bool only_moves_data(Collective collective) {
  return !reduces(collective) && !is_allgather_add(collective);
}

/// The three all-gathers share their algorithms.
constexpr Collective family_of(Collective collective) {
  return is_allgather(collective) ? Collective::allgather : collective;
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

  /// With `length` brought into the range from 1 to `count`.
  static Tiling of(std::size_t count, std::size_t length) {
    return {count, std::max<std::size_t>(std::min(length, count), 1)};
  }

  std::size_t tiles() const { return std::max<std::size_t>(divide_up(count, length), 1); }
  std::size_t length_of(std::size_t tile) const { return std::min(length, count - tile * length); }

  /// A shorter block of `own` elements has as many tiles, all of one length but the last, which takes the
  /// rest.
  std::size_t stride_of(std::size_t own) const { return own == count ? length : own / tiles(); }
  std::size_t length_of(std::size_t tile, std::size_t own) const {
    return tile + 1 < tiles() ? stride_of(own) : own - tile * stride_of(own);
  }
};

class Counts;

/// What all ranks do together, for one tile.
struct Problem {
  Collective collective = Collective::barrier;
  std::size_t count = 0;   ///< elements in one rank's block; with `counts`, in the longest
  std::size_t length = 0;  ///< those of them in this tile
  std::size_t element_size = 4;
  int root = 0;
  bool in_place = false;
  bool fuses_sends = true;  ///< the kernel that computes a result can also deliver it
  bool packed = false;      ///< allreduce over a layout: the tile is packed first and unpacked last
  bool averages = false;    ///< each reduced element is divided by the number of ranks

  bool widens = false;             ///< the elements have 16 bits, and partial sums may be kept as fp32
  bool shared_memory = true;       ///< the ranks of a node talk through it
  bool ignores_caches = false;     ///< the ranks outnumber their cores, or the data is on GPUs
  const Counts* counts = nullptr;  ///< null if all blocks are of one length
  std::size_t tile = 0;            ///< which tile this is
  std::size_t first_length = 0;    ///< of the first tile, if this is another

  Tiling tiling() const { return {count, std::max<std::size_t>(tile == 0 ? length : first_length, 1)}; }
};

/// The buffer that only the root has, if there is one.
constexpr Area roots_area(Collective collective) {
  if (collective == Collective::scatter) return Area::input;
  return collective == Collective::reduce || collective == Collective::gather ? Area::output : Area::none;
}

/// How many blocks each of the caller's buffers holds, on a rank that has it.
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
    case Collective::gather:
    case Collective::allgather:      return {1, 0, all};
    case Collective::reduce:
    case Collective::allreduce:      return {1, 0, 1};
    case Collective::scatter:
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
  return std::array{"auto",         "ring",    "bruck",      "mesh",         "recursive-doubling",
                    "rabenseifner", "knomial", "node-aware", "socket-aware", "hierarchical"};
}
constexpr auto names_of(Order) { return std::array{"add-first", "gather-first"}; }
constexpr auto names_of(Progress) { return std::array{"inline", "server"}; }

}  // namespace fabmark
