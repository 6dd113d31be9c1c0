#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <optional>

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

/// How a plan moves its data. All ranks make the same choices, and the library makes those that are empty.
struct Choices {
  std::optional<Direction> direction;
  std::optional<Stores> stores;
  std::optional<PrivatePath> private_path;
  std::size_t tile_bytes = 0;  ///< as in PlanOptions

  /// These, and `other`'s where these are empty.
  Choices or_else(const Choices& other) const {
    return {direction ? direction : other.direction, stores ? stores : other.stores,
            private_path ? private_path : other.private_path,
            tile_bytes != 0 ? tile_bytes : other.tile_bytes};
  }

  auto operator<=>(const Choices&) const = default;
};

}  // namespace fabmark::coll
