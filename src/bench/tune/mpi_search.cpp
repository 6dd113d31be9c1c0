#include "bench/tune/mpi_search.hpp"

#include <array>
#include <vector>

#include "bench/coll/mpi_trials.hpp"
#include "bench/tune/mpi_rules.hpp"

namespace fabmark::bench {
namespace {

using coll::MpiAlgorithm;

std::optional<Winner<MpiAlgorithm>> confirmed(const MpiAlgorithm& rival, Comparer& comparer,
                                              const CollectiveOptions& options, const SizeClass& sizes) {
  const auto add_both = [&](Scenario& scenario, Point& point) {
    add_mpi_trials(scenario, std::array{MpiAlgorithm{}, rival}, point);
  };
  const auto holds_with = [&](BufferKind buffers, bool in_place) {
    CollectiveOptions other = options;
    other.buffers = buffers;
    other.in_place = in_place && blocks_of(options.collective, 1).input > 0;
    return comparer.holds(other, sizes.size, add_both);
  };
  const std::optional<double> gain = comparer.confirmed_gain(options, sizes.size, add_both);
  if (!gain || !holds_with(BufferKind::ordinary, true) || !holds_with(BufferKind::shared, false))
    return std::nullopt;
  return Winner<MpiAlgorithm>{comparer.holding_range(options, sizes, add_both), rival, *gain};
}

}  // namespace

std::optional<Winner<MpiAlgorithm>> search_mpi(Comparer& comparer, const CollectiveOptions& options,
                                               const SizeClass& sizes) {
  std::vector<MpiAlgorithm> ran;
  std::vector<double> gains =
      comparer.gains(with_more_time(options), sizes.size, [&](Scenario& scenario, Point& point) {
        ran = add_mpi_trials(scenario, rule_candidates(options.collective, scenario.ranks), point);
      });
  for (std::size_t best = clear_winner(gains); best != 0; best = clear_winner(gains)) {
    if (auto winner = confirmed(ran[best], comparer, options, sizes)) return winner;
    gains[best] = 0;
  }
  return std::nullopt;
}

}  // namespace fabmark::bench
