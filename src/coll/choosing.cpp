#include "coll/choosing.hpp"

#include <algorithm>
#include <bit>
#include <list>
#include <utility>

#include "coll/internals.hpp"
#include "coll/sample_buffers.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {
namespace {

using detail::Internals;

enum class Use {
  fresh_data,  ///< as in most programs: the inputs have just been written, and the output is then read
  same_data,   ///< as with a table that is sent again, or in other suites' benchmarks: only the run touches
               ///< them
};

/// The times of some runs, each reduced over the ranks by `op`.
std::vector<std::int64_t> time_runs(const std::function<void()>& run, const SampleBuffers& buffers,
                                    bootstrap::MpiBootstrap& bootstrap, std::size_t runs, Use use, MPI_Op op,
                                    const std::function<Duration(Duration)>& filter = std::identity()) {
  std::vector<std::int64_t> times(runs);
  for (std::int64_t& time : times) {
    if (use == Use::fresh_data) buffers.write_inputs();
    bootstrap.barrier();
    const Clock::time_point start = Clock::now();
    run();
    if (use == Use::fresh_data) buffers.read_output();
    time = filter(Clock::now() - start).count();
  }
  bootstrap.reduce(times, op);
  return times;
}

/// Times plans that differ only in their choices. All ranks see the same times, and so decide alike.
class Comparison {
 public:
  Comparison(const Communicator& communicator, const SampleBuffers& buffers, const TimeFilter& filter)
      : communicator_(communicator),
        bootstrap_(Internals::context(communicator).bootstrap()),
        buffers_(buffers),
        filter_(filter) {}

  struct Candidate {
    Choices choices;
    Plan plan;
    std::vector<std::int64_t> times;  ///< sorted

    const BackendInstance::Description& description() const { return Internals::backend(plan).description(); }
    std::int64_t median() const { return times[(times.size() - 1) / 2]; }
  };

  /// Leaves out choices that make no difference, such as a push in a collective that can only pull.
  void add(const Choices& choices) {
    const auto runs_as = [&](const Choices& wanted) {
      return std::ranges::any_of(candidates_, [&](const Candidate& each) {
        return wanted.or_else(each.description().choices) == each.description().choices;
      });
    };
    if (runs_as(choices)) return;
    Request request = buffers_.request();
    request.choices = choices;
    Candidate made{choices, Internals::make_plan(communicator_, std::move(request), buffers_.problem())};
    if (!runs_as(made.description().choices)) candidates_.push_back(std::move(made));
  }

  /// Drops all other candidates. They take turns, and only those that are close get a second turn.
  const Candidate& keep_fastest() {
    for (Candidate& each : candidates_) each.times.clear();
    for (const double margin : {1.2, 1.0}) {
      if (candidates_.size() == 1) break;
      for (Candidate& each : candidates_) take_turn(each);
      const std::int64_t best = std::ranges::min_element(candidates_, {}, &Candidate::median)->median();
      candidates_.remove_if([&](const Candidate& each) {
        return static_cast<double>(each.median()) > margin * static_cast<double>(best);
      });
    }
    candidates_.erase(std::next(candidates_.begin()), candidates_.end());
    return candidates_.front();
  }

 private:
  /// Buffers that fit in the cache are first where another candidate has left them, so that run does not
  /// count.
  void take_turn(Candidate& candidate) {
    const std::ptrdiff_t uncounted = buffers_.outgrow_cache() && std::exchange(has_run_, true) ? 0 : 1;
    const std::size_t counted =
        buffers_.outgrow_cache() ? 1 : std::clamp<std::size_t>(4 * MiB / buffers_.bytes(), 2, 5);
    const std::vector times = time_runs(
        [&] { candidate.plan.run(); }, buffers_, bootstrap_, uncounted + counted, Use::fresh_data, MPI_MAX,
        [&](Duration measured) { return filter_ ? filter_(candidate.plan, measured) : measured; });
    candidate.times.insert(candidate.times.end(), times.begin() + uncounted, times.end());
    std::ranges::sort(candidate.times);
  }

  const Communicator& communicator_;
  bootstrap::MpiBootstrap& bootstrap_;
  const SampleBuffers& buffers_;
  const TimeFilter& filter_;
  std::list<Candidate> candidates_;
  bool has_run_ = false;
};

/// First the way of the data, and then the tile for that way.
Choices measure_choices(const Communicator& communicator, const SampleBuffers& buffers,
                        const PlanClass& plans, const TimeFilter& filter) {
  Comparison comparison(communicator, buffers, filter);
  const auto add = [&](const Choices& way) { comparison.add(plans.fixed.or_else(way)); };
  for (const Stores stores : all_of_enum<Stores>()) {
    if (plans.shared_buffers) {
      for (const Direction direction : all_of_enum<Direction>())
        add({.direction = direction, .stores = stores});
    } else {
      add({.stores = stores, .private_path = PrivatePath::bounce});
      if (Internals::context(communicator).single_copy().refusal().empty())
        add({.stores = stores, .private_path = PrivatePath::single_copy});
    }
  }
  const Comparison::Candidate& way = comparison.keep_fastest();
  // A push touches each byte once, so its tile does not decide what stays in the cache.
  if (plans.fixed.tile_bytes != 0 || way.description().choices.direction == Direction::push)
    return way.choices;
  for (const std::size_t tile : other_tiles(buffers.problem(), communicator.size(), way.description().tiling,
                                            size_of(buffers.request().input.type)))
    comparison.add(Choices{.tile_bytes = tile}.or_else(way.choices));
  return comparison.keep_fastest().choices;
}

}  // namespace

Choices choices_for(const Communicator& communicator, const Request& request, const Problem& problem,
                    const TimeFilter& filter) {
  Context& context = Internals::context(communicator);
  const Choices fixed = Choices{.tile_bytes = request.options.tile_bytes}
                            .or_else(request.choices)
                            .or_else(context.fixed_choices());
  // Between nodes the links set the pace, and ranks that share a core would time the scheduler.
  const bool measurable = request.options.backend == Backend::hybrid && context.topology().nodes() == 1 &&
                          communicator.size() > 1 && context.device_heap() == nullptr &&
                          (filter || !context.oversubscribed());
  if (!measurable || !worth_measuring(problem)) return fixed;

  const bool shared = request.shared_buffers;
  const bool has_way = shared ? fixed.direction.has_value() : fixed.private_path.has_value();
  if (has_way && fixed.stores && fixed.tile_bytes != 0) return fixed;

  Request like = request;
  if (like.options.algorithm == Algorithm::automatic)
    like.options.algorithm = choose_algorithm(problem, context.topology(), Backend::hybrid);
  const Problem sample = SampleBuffers::shortened(context, request, problem);
  const PlanClass plans{problem.collective,
                        like.options.algorithm,
                        static_cast<int>(std::bit_width(sample.count * sample.element_size)),
                        shared,
                        problem.in_place,
                        fixed};
  std::map<PlanClass, Choices>& measured = context.measured_choices();
  if (measured.contains(plans)) return measured.at(plans);
  try {
    return measured[plans] =
               measure_choices(communicator, SampleBuffers(context, like, sample, shared), plans, filter);
  } catch (const UsageError&) {
    // Some rank has no memory to spare, and the plan itself may still fit.
    return fixed;
  }
}

bool beats_mpi(const Communicator& communicator, const Request& request, const Problem& problem) {
  Context& context = Internals::context(communicator);
  if (context.oversubscribed()) return true;
  const SampleBuffers buffers(context, request, SampleBuffers::shortened(context, request, problem),
                              request.shared_buffers);
  Request on_mpi = buffers.request();
  on_mpi.options.backend = Backend::mpi;
  Plan ours = Internals::make_tuned_plan(communicator, buffers.request(), buffers.problem());
  Plan theirs = Internals::make_plan(communicator, on_mpi, buffers.problem());
  const std::array<std::function<void()>, 2> calls{[&] {
                                                     Internals::rebind(ours, on_mpi.input.data,
                                                                       on_mpi.output.data);
                                                     ours.run();
                                                     Internals::backend(ours).release_buffers();
                                                   },
                                                   [&] { theirs.run(); }};
  const std::size_t runs =
      std::clamp<std::size_t>(2 * MiB / std::max<std::size_t>(buffers.bytes(), 1), 3, 25);

  // The time of all ranks together is what a program loses, even where some leave a collective early.
  for (const Use use : {Use::fresh_data, Use::same_data}) {
    std::array<std::vector<std::int64_t>, 2> times;
    for (std::size_t turn = 0; turn < 4; ++turn) {
      const std::vector more =
          time_runs(calls.at(turn % 2), buffers, context.bootstrap(), 1 + runs, use, MPI_SUM);
      times.at(turn % 2).insert(times.at(turn % 2).end(), more.begin() + 1, more.end());
    }
    for (std::vector<std::int64_t>& each : times) std::ranges::sort(each);
    if (static_cast<double>(times[0][runs]) * least_gain_over_mpi > static_cast<double>(times[1][runs]))
      return false;
  }
  return true;
}

}  // namespace fabmark::coll
