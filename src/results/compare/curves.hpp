#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "results/schema/row_key.hpp"

namespace fabmark::results {

/// The rows of one benchmark across its sizes or steps.
struct Curve {
  RowKey key;                        ///< what its rows have in common
  std::vector<std::size_t> members;  ///< indices into the list of keys, by size and then step
};

/// Groups rows into curves. An algorithm or setting that only changes with the size stays within one curve.
/// If several were run at one size, each gets a curve of its own.
std::vector<Curve> curves_through(std::span<const RowKey* const> keys);

}  // namespace fabmark::results
