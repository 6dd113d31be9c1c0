#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "bench/apps/random.hpp"
#include "fabmark/types.hpp"

namespace fabmark::bench {

/// Which rows of a data set a rank keeps. Rows are dealt in rounds of one for each rank, and each round
/// starts at a random rank: every shard is then a fair sample, even of a file that is sorted or cycles
/// through its classes. A rank's n-th row comes from round n.
struct Shard {
  std::size_t rank = 0;
  std::size_t ranks = 1;

  std::size_t row_of_round(std::size_t round) const {
    return round * ranks + (rank + SplitMix(0, round).below(ranks)) % ranks;
  }
  std::size_t round_of(std::size_t row) const { return row / ranks; }
  bool owns(std::size_t row) const { return row_of_round(round_of(row)) == row; }
};

/// An allreduce in place, planned once. `run` owns the memory of `values`.
struct Reduction {
  std::span<double> values;
  std::function<void()> run;

  /// Runs an allreduce of one value.
  double operator()(double value) const {
    values[0] = value;
    run();
    return values[0];
  }
};

/// How an application communicates: by allreduces alone. Every rank plans and runs the same reductions in one
/// order.
struct Reducer {
  Shard shard;
  std::function<Reduction(std::size_t count, ReduceOp op)> plan;
};

}  // namespace fabmark::bench
