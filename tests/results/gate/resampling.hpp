#pragma once

#include <random>
#include <string>
#include <vector>

#include "results/gate/stopping_rule.hpp"

// Runs of fabmark-ab whose launches are drawn from recorded ones, in simulated time.
namespace fabmark::test {

/// The rows of each launch, in the order in which the launches ran.
using Recording = std::vector<std::vector<results::Result>>;

Recording read_recording(const std::string& path);

struct Resampling {
  Duration launch_time;
  bool neighbours = true;  ///< a pair is two launches that ran one after the other, or else any two
  double slowdown = 1;     ///< of p50_us in one row of NEW, which is drawn at random
  results::PairLimits limits;

  struct Run {
    results::Comparison comparison;
    std::size_t pairs;
  };

  Run run(const Recording& recording, std::mt19937& random) const;
};

}  // namespace fabmark::test
