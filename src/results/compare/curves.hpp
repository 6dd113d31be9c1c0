#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "results/compare/row_key.hpp"

namespace fabmark::results {

/// The points of one benchmark across its sizes or steps.
struct Curve {
  PointKey key;                      ///< what its points have in common
  std::vector<std::size_t> members;  ///< places in the list of keys, by size and then step
};

/// An algorithm or a setting that merely changes with the size stays within one curve. Where several were run
/// at one size, each has a curve of its own.
std::vector<Curve> curves_through(std::span<const PointKey* const> keys);

}  // namespace fabmark::results
