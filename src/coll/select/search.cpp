#include "coll/select/search.hpp"

#include <algorithm>
#include <bit>
#include <list>
#include <utility>

#include "coll/algorithms/catalog.hpp"
#include "coll/select/rules.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {
namespace {

/// Times plans that differ only in their choices. All ranks see the same times, and so decide alike.
struct Contest {
  struct Entrant {
    Choices asked;
    Choices runs;
    Plan plan;
    std::vector<std::int64_t> times;  ///< sorted

    std::int64_t median() const { return times[(times.size() - 1) / 2]; }
  };

  /// Leaves out choices that run as an earlier entrant's do, such as a push in a collective that only pulls.
  void add(const Choices& asked) {
    Decision decision = complete_by_rule({.choices = asked}, context, sample.request());
    const Choices runs = decision.choices;
    if (std::ranges::count(entrants, runs, &Entrant::runs) == 0)
      entrants.push_back({asked, runs, make_plan(sample.request(), std::move(decision))});
  }

  /// Drops all other entrants. They take turns, and only those within 20% of the best get a second turn.
  const Entrant& keep_fastest() {
    for (Entrant& each : entrants) each.times.clear();
    for (const double margin : {1.2, 1.0}) {
      if (entrants.size() == 1) break;
      for (Entrant& each : entrants) take_turn(each);
      const std::int64_t best = std::ranges::min_element(entrants, {}, &Entrant::median)->median();
      entrants.remove_if([&](const Entrant& each) {
        return static_cast<double>(each.median()) > margin * static_cast<double>(best);
      });
    }
    entrants.erase(std::next(entrants.begin()), entrants.end());
    return entrants.front();
  }

  /// Buffers that fit in the cache start out where the last entrant left them, so that run only warms up.
  void take_turn(Entrant& entrant) {
    const std::ptrdiff_t warm_up = sample.exceeds_cache() && std::exchange(has_run, true) ? 0 : 1;
    const std::size_t counted =
        sample.exceeds_cache() ? 1 : std::clamp<std::size_t>(4 * MiB / sample.bytes(), 2, 5);
    std::vector times = sample.time_runs([&] { entrant.plan.run(); }, warm_up + counted, SampleData::fresh);
    for (std::int64_t& time : times) time = filter ? filter(entrant.runs, Duration(time)).count() : time;
    context.bootstrap().reduce(times, MPI_MAX);
    entrant.times.insert(entrant.times.end(), times.begin() + warm_up, times.end());
    std::ranges::sort(entrant.times);
  }

  Context& context;
  const SampleBuffers& sample;
  const MakePlan& make_plan;
  const TimeFilter& filter;
  std::list<Entrant> entrants;
  bool has_run = false;
};

}  // namespace

std::vector<Choices> algorithm_candidates(Collective collective, int ranks) {
  if (reduces(collective) && ranks > 2) return {};
  std::vector<Choices> all;
  for (const Algorithm algorithm : algorithms_of(collective)) all.push_back({.algorithm = algorithm});
  return all;
}

std::vector<Choices> transfer_candidates(bool shared_buffers) {
  std::vector<Choices> all;
  for (const Stores stores : all_of_enum<Stores>()) {
    if (shared_buffers) {
      for (const Direction direction : all_of_enum<Direction>()) all.push_back({direction, stores});
    } else {
      for (const PrivatePath path : all_of_enum<PrivatePath>()) all.push_back({std::nullopt, stores, path});
    }
  }
  return all;
}

std::vector<Choices> tile_candidates(std::size_t block_bytes) {
  std::vector<Choices> all;
  for (std::size_t tile = smallest_tile; tile <= 16 * MiB && tile / 4 < block_bytes; tile *= 4) {
    if (tile * 256 >= block_bytes) all.push_back({.tile_bytes = tile});
  }
  return all;
}

Choices find_fastest(Context& context, const ValidRequest& request, const Choices& fixed,
                     const MakePlan& make_plan, const TimeFilter& filter) {
  const SampleBuffers sample(context, request);
  Contest contest{context, sample, make_plan, filter};
  for (const Choices& candidate : transfer_candidates(request.shared_buffers))
    contest.add(fixed.or_else(candidate));
  const Contest::Entrant& way = contest.keep_fastest();

  // A push touches each byte once, so its tile does not decide what stays in the cache.
  if (fixed.tile_bytes != 0 || way.runs.direction == Direction::push) return way.asked;
  // In the other algorithms the tile decides which rank starts an element's sum, which matters from 3 terms
  // on.
  if (reduces(request.collective) && context.topology().ranks() > 2 &&
      way.runs.algorithm != Algorithm::hierarchical)
    return way.asked;

  const std::size_t usual = way.runs.tile_bytes;
  if (usual >= 16 * smallest_tile) contest.add(way.asked.or_else({.tile_bytes = std::bit_floor(usual) / 4}));
  if (way.plan.tiles() > 1) contest.add(way.asked.or_else({.tile_bytes = 4 * usual}));
  return contest.keep_fastest().asked;
}

}  // namespace fabmark::coll
