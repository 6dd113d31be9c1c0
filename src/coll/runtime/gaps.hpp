#pragma once

#include "coll/lowering/instructions.hpp"
#include "compute/cpu/pack.hpp"

namespace fabmark::coll {

/// Runs a kernel whose operands may be arrays with gaps. It packs a few KiB at a time, which stay in the
/// first-level cache, so that each array is still touched only once.
void compute_across_gaps(const instruction::Compute& work, const compute::Packer& packer, std::size_t tile,
                         std::size_t slot);

}  // namespace fabmark::coll
