#pragma once

#include <functional>
#include <vector>

#include "coll/select/decision.hpp"
#include "coll/select/sample_buffers.hpp"
#include "fabmark/plan.hpp"

namespace fabmark::coll {

// The candidates of the search at plan time and of fabmark-tune's. Each sets only the fields that it varies.

/// None for a reduction of more than two terms, whose bits would then depend on its length.
std::vector<Choices> algorithm_candidates(Collective collective, int ranks);

/// Each kind of stores, with each direction for shared buffers or each path for others.
std::vector<Choices> transfer_candidates(bool shared_buffers);

/// For fabmark-tune: the powers of 4 from 4 KiB to 16 MiB that cut the block into at most 256 tiles.
std::vector<Choices> tile_candidates(std::size_t block_bytes);

/// All ranks together. Makes the plan that carries a decision out.
using MakePlan = std::function<Plan(const ValidRequest&, Decision)>;

/// Lets a test replace the measured time of a run with these choices.
using TimeFilter = std::function<Duration(const Choices&, Duration measured)>;

/// All ranks together, and all get the same. Times the transfer candidates on sample buffers, then the tiles
/// next to the winner's, and returns `fixed` with what won. No candidate changes a bit of the result.
Choices find_fastest(Context& context, const ValidRequest& request, const Choices& fixed,
                     const MakePlan& make_plan, const TimeFilter& filter);

}  // namespace fabmark::coll
