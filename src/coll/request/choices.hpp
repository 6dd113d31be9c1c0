#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <optional>

#include "fabmark/options.hpp"

namespace fabmark::coll {

/// Between shared buffers: the sender stores into its neighbour's output, or the receiver loads.
enum class Direction { push, pull };

/// Whether results are stored through the cache or past it. `mixed` streams only what is stored for a
/// neighbour, which spares taking each line out of that neighbour's cache.
enum class Stores { ordinary, mixed, streaming };

/// How a neighbour gets data out of ordinary memory: from a bounce buffer, or with process_vm_readv.
enum class PrivatePath { bounce, single_copy };

constexpr auto names_of(Direction) { return std::array{"push", "pull"}; }
constexpr auto names_of(Stores) { return std::array{"ordinary", "mixed", "streaming"}; }
constexpr auto names_of(PrivatePath) { return std::array{"bounce", "single-copy"}; }

/// What can be chosen about how a plan runs. A field that has its default value is open.
struct Choices {
  std::optional<Direction> direction;
  std::optional<Stores> stores;
  std::optional<PrivatePath> private_path;
  std::size_t tile_bytes = 0;  ///< of one rank's input
  Algorithm algorithm = Algorithm::automatic;

  /// A copy whose open fields are taken from `other`.
  Choices or_else(const Choices& other) const {
    return {direction ? direction : other.direction, stores ? stores : other.stores,
            private_path ? private_path : other.private_path, tile_bytes != 0 ? tile_bytes : other.tile_bytes,
            algorithm != Algorithm::automatic ? algorithm : other.algorithm};
  }

  auto operator<=>(const Choices&) const = default;
};

}  // namespace fabmark::coll
