#pragma once

#include "coll/runtime/context.hpp"
#include "coll/select/decision.hpp"

namespace fabmark::coll {

/// All ranks together. Fills the choices that are still open by the rules of coll/tuning, and works out what
/// follows from them. Choices that the plan's steps cannot use are replaced by what the steps do.
Decision complete_by_rule(Decision decision, Context& context, const ValidRequest& request);

/// Whether the `mpi` back end can cut this collective into one call of MPI for each tile.
constexpr bool has_mpi_tiles(Collective collective, MpiCall call) {
  const bool for_all = collective == Collective::allreduce || collective == Collective::reduce_scatter ||
                       collective == Collective::alltoall;
  return is_allgather(collective) || (for_all && call != MpiCall::blocking);
}

}  // namespace fabmark::coll
