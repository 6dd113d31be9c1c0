#pragma once

#include <array>
#include <cmath>
#include <random>

#include "results/compare/comparison.hpp"

namespace fabmark::test {

/// Two sides with few launches. All noise is log-normal, and given as its standard deviation.
struct FewLaunches {
  std::size_t launches = 2;
  std::size_t rows = 18;
  double noise = 0.05;
  double shared_noise = 0;     ///< moves all rows of a launch together
  std::size_t noisy_rows = 0;  ///< so many rows, from the first, have 30% noise instead
  double slowdown = 1;         ///< of NEW's last row

  results::Comparison compare(std::mt19937& random) const {
    std::normal_distribution<double> normal;
    std::array sides{results::ResultSet("base"), results::ResultSet("new")};
    results::Result row;
    for (const std::size_t side : {0, 1}) {
      for (std::size_t launch = 0; launch < launches; ++launch) {
        row.run_id = std::to_string(launch);
        const double shared = shared_noise * normal(random);
        for (std::size_t i = 0; i < rows; ++i) {
          row.bytes = i;
          row.p50_us = std::exp(shared + (i < noisy_rows ? 0.3 : noise) * normal(random)) *
                       (side == 1 && i + 1 == rows ? slowdown : 1);
          sides[side].add(row);
        }
      }
    }
    return results::compare(sides[0], sides[1], {});
  }

  int failures_in(int trials) const {
    std::mt19937 random(1);
    int failures = 0;
    while (trials-- > 0) failures += compare(random).failed() ? 1 : 0;
    return failures;
  }
};

}  // namespace fabmark::test
