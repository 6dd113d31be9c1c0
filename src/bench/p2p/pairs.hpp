#pragma once

#include <vector>

#include "bench/harness/trial.hpp"

namespace fabmark::bench {

/// What the pairs of a job do together around each batch. All ranks make the same calls, servers too. Between
/// two hosts there is no other pair, so there is nothing to do.
class Pairs {
 public:
  virtual ~Pairs() = default;

  virtual void start_together() {}

  /// The totals of all clients' streams, by rank, with their times on one clock. A server gives none.
  virtual std::vector<Totals> allgather(std::vector<Totals> own) { return own; }

  /// Adds the other ranks' samples to those of rank 0.
  virtual void gather(Histogram& /*samples*/) {}
};

}  // namespace fabmark::bench
