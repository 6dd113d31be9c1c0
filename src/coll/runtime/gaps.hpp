#pragma once

#include "coll/lowering/instructions.hpp"
#include "compute/cpu/pack.hpp"

namespace fabmark::coll {

/// Runs a pass whose places may be arrays with gaps, a few KiB at a time. Their elements are packed only as
/// far as the first-level cache, so that each array is still touched once.
void compute_across_gaps(const instruction::Compute& pass, const compute::Packer& packer, std::size_t tile,
                         std::size_t slot);

}  // namespace fabmark::coll
