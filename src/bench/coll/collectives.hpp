#pragma once

#include "bench/coll/scenario.hpp"

// Each collective's scenario: its buffers, what goes in, what must come out, and how to plan it.
namespace fabmark::bench {

void describe_allgather_add(Scenario& s);
void describe_allgather(Scenario& s);
void describe_allreduce(Scenario& s);
void describe_reduce_scatter(Scenario& s);
void describe_broadcast(Scenario& s);
void describe_reduce(Scenario& s);
void describe_gather(Scenario& s);
void describe_scatter(Scenario& s);
void describe_alltoall(Scenario& s);
void describe_barrier(Scenario& s);

/// The one of these that the scenario's options name.
void describe_collective(Scenario& s);

}  // namespace fabmark::bench
