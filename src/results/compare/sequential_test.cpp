#include "results/compare/sequential_test.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace fabmark::results {
namespace {

/// The differences that a strategy bets on. A smaller one than `full` gets a smaller stake. A larger one than
/// `most` gets none, as when the machine changed its speed between the two launches of a pair.
struct BetRange {
  double full;
  double most;
};

/// The first bets on every sign alike, and so finds a change of any size in the end.
constexpr auto bet_ranges = std::to_array<BetRange>(
    {{1e-9, std::numeric_limits<double>::infinity()}, {0.05, 0.2}, {0.1, 0.4}, {0.2, 0.8}, {0.4, 1.6}});

constexpr std::array stakes{0.25, 0.5, 0.75, 1.0};

double mean_capital(std::span<const double> differences, double direction) {
  // Without a limit the capital would overflow, and infinity times a lost stake is not a number.
  constexpr double most_capital = 1e100;
  double total = 0;
  for (const BetRange& range : bet_ranges) {
    for (const double stake : stakes) {
      double capital = 1;
      for (const double difference : differences) {
        if (std::abs(difference) > range.most) continue;
        const double gain = direction * stake * std::clamp(difference / range.full, -1.0, 1.0);
        capital = std::min(capital * (1 + gain), most_capital);
      }
      total += capital;
    }
  }
  return total / static_cast<double>(bet_ranges.size() * stakes.size());
}

}  // namespace

Significance sequential_test(std::span<const double> differences) {
  return {1 / std::max(mean_capital(differences, 1), 1.0), 1 / std::max(mean_capital(differences, -1), 1.0)};
}

}  // namespace fabmark::results
