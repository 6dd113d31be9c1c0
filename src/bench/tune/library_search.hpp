#pragma once

#include "bench/tune/comparer.hpp"
#include "bench/tune/findings.hpp"

namespace fabmark::bench {

/// The fastest way for the hybrid back end, if it is clearly faster than the library's own choice. This tries
/// the algorithms, then the ways to move data inside a node, then the tiles, each with the best so far.
std::optional<Winner<coll::Choices>> search_library(Comparer& comparer, const CollectiveOptions& options,
                                                    const SizeClass& sizes);

/// The choices that a hybrid plan takes now, with their sources.
std::optional<Winner<coll::Choices>> choices_in_force(Comparer& comparer, const CollectiveOptions& options,
                                                      const SizeClass& sizes);

}  // namespace fabmark::bench
