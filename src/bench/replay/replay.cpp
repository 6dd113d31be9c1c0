#include "bench/replay/replay.hpp"

#include <set>

#include "bench/coll/collective_trial.hpp"
#include "bench/coll/collectives.hpp"
#include "bench/coll/mpi_trials.hpp"
#include "bench/coll/overlap.hpp"
#include "bench/coll/sweep.hpp"
#include "bench/harness/row_facts.hpp"
#include "bench/replay/step_trial.hpp"

namespace fabmark::bench {
namespace {

using coll::MpiAlgorithm;
using Call = WorkloadStep::Call;

constexpr const char* fastest_algorithms = "fastest";

/// One of the step's calls, ready to run on this rank.
struct PlannedCall {
  const Call& call;
  CollectiveOptions options = call.options;
  std::optional<Scenario> scenario;
  std::vector<Result> skipped;
  std::vector<MpiAlgorithm> mpi_algorithms;  ///< to try
  std::optional<MpiAlgorithm> fastest;       ///< of those, if it beat MPI's own choice

  BackendPlan* plan_on(Backend backend) {
    const auto found = std::ranges::find(scenario->plans(), backend, &BackendPlan::backend);
    return found != scenario->plans().end() ? &*found : nullptr;
  }
};

/// The baseline is MPI's own choice of algorithm, which is what the program has today.
void add_speedups(std::vector<Result>& rows) {
  const auto baseline = std::ranges::find(rows, name_of(Backend::mpi), &Result::backend);
  if (baseline == rows.end()) return;
  for (Result& row : rows) set_speedup(row, *baseline);
}

class Replayer {
 public:
  Replayer(Job& job, const ReplayOptions& options, const WorkloadStep& step)
      : job_(job), options_(options), step_(step), common_start_(job.context()) {}

  void run() {
    for (const Call& call : step_.calls) calls_.push_back({call});
    require_memory_for_all();
    for (PlannedCall& planned : calls_) make_plans(planned);
    if (tries_mpi_algorithms()) job_.bootstrap().together([this] { choose_mpi_algorithms(); });
    begin_table();
    for (PlannedCall& planned : calls_) measure_call(planned);
    measure_step();
    warn_of_unused_provider(job_);
  }

 private:
  bool tries_mpi_algorithms() const {
    return !options_.mpi_algorithms.empty() && std::ranges::count(options_.backends, Backend::mpi) > 0;
  }

  void begin_table() {
    ScreenLayout screen{.has_limits = true};
    using enum Cell;
    if (!tries_mpi_algorithms()) {
      for (const Backend each : options_.backends) screen.backends.emplace_back(name_of(each));
      for (const Call& call : step_.calls)
        screen.name_width = std::max({screen.name_width, call.name.size(), std::size_t{4}});
    }
    job_.begin(results::standard_table(
                   {variant, backend, algorithm, speedup, compute, waiting, hidden_share, wrong}),
               screen);
  }

  void require_memory_for_all() const {
    std::uint64_t bytes = 0;
    for (const Call& call : step_.calls) {
      const std::size_t ranks = call.partition.front().size();
      bytes += scenario_bytes(call.options, call.size_in(ranks), static_cast<int>(ranks));
    }
    require_memory_on_ranks(job_, bytes, "the workload");
  }

  /// Async calls have communicators of their own, so that blocking ones need not queue behind them.
  Group& group_for(const Call& call) {
    if (call.group.empty() && !call.async) return job_.whole();
    Group*& group = groups_[{call.group, call.async}];
    if (group == nullptr) group = &job_.split(call.partition);
    return *group;
  }

  void make_plans(PlannedCall& planned) {
    job_.set_phase("set-up of " + planned.call.name);
    Group& group = group_for(planned.call);
    job_.select(group);
    CollectiveOptions& options = planned.options;
    // A rank outside the groups keeps in step with the others by a barrier with itself.
    if (!group.has_this_rank()) options = {"replay", coll::Collective::barrier};
    options.backends = options_.backends;
    options.job = options_.job;
    planned.scenario.emplace(job_, common_start_, options,
                             sizes_to_measure(options, group.communicator.size()).front());
    planned.scenario->fill_in(describe_collective);
    Point point;
    const coll::MpiCall mpi_call = planned.call.async ? coll::MpiCall::nonblocking : coll::MpiCall::blocking;
    planned.scenario->make_plans(options.tile_bytes, {&mpi_call, 1}, point);
    planned.skipped = point.skipped;
  }

  /// Open MPI chooses only for blocking calls on blocks of one length. Each name on the list applies to the
  /// collectives that have it.
  void choose_mpi_algorithms() try {
    std::set<std::string_view> unused;
    for (const std::string_view name : split(options_.mpi_algorithms, ',')) unused.insert(name);
    for (PlannedCall& planned : calls_) {
      const Scenario& scenario = *planned.scenario;
      if (planned.call.async || planned.call.options.uneven() ||
          !scenario.group.are_all_alike(job_.context().topology()))
        continue;
      for (const MpiAlgorithm& algorithm :
           coll::mpi_algorithms_of(planned.options.collective, scenario.ranks)) {
        for (const std::string_view name : split(options_.mpi_algorithms, ',')) {
          if (name == "all" ? algorithm.number == 0 : !algorithm.is_named(name)) continue;
          planned.mpi_algorithms.push_back(algorithm);
          unused.erase(name);
        }
      }
    }
    if (!unused.empty() && !unused.contains("all"))
      fail<UsageError>("no blocking call of the workload has Open MPI's algorithm '{}'",
                       excerpt(*unused.begin()));
  } catch (const UsageError& error) {
    fail<UsageError>("--mpi-algorithm: {}", error.what());
  }

  Sweep sweep(const TimingOptions& timing, std::function<void(Result&)> complete) {
    return {timing, job_.watchdog(),
            [this, complete = std::move(complete)](Result row) {
              row.benchmark = "replay";
              complete(row);
              job_.show_perf(std::move(row));
            },
            job_.sample_sink()};
  }

  /// Rank 0 reports, but only a rank of the call's groups knows what ran.
  void copy_description(Result& row, int from) const {
    bootstrap::MpiBootstrap& bootstrap = job_.bootstrap();
    for (std::string* text :
         {&row.algorithm, &row.provider, &row.dtype, &row.settings, &row.chosen, &row.note})
      *text = bootstrap.broadcast(*text, from);
    for (Result::Whole* whole : {&row.bytes, &row.total_bytes})
      *whole = bootstrap.broadcast_plain(*whole, from);
    for (Result::Real* rate : {&row.mb_per_s, &row.bus_mb_per_s})
      *rate = bootstrap.broadcast_plain(*rate, from);
  }

  void measure_call(PlannedCall& planned) {
    const Call& call = planned.call;
    Scenario& scenario = *planned.scenario;
    TimingOptions timing = options_.sweep.timing;
    timing.duration /= 10;
    const std::optional limit =
        call.traffic(job_.context().topology()).least_microseconds(job_.link_speeds());
    double& slowest_us = call_us_.emplace_back();
    const auto complete = [&](Result& row) {
      if (const int first = call.partition[0][0]; first != 0) copy_description(row, first);
      row.variant = call.name;
      row.groups = call.partition.size();
      set_limit(row, limit, job_.link_speeds());
    };
    sweep(timing, complete).run_point(call.name, [&](Point& point) {
      point.skipped = planned.skipped;
      for (BackendPlan& each : scenario.plans())
        point.add<CollectiveTrial>(scenario, each, [&each] { each.plan.run(); });
      const std::vector tried = add_mpi_trials(scenario, planned.mpi_algorithms, point);
      point.comparisons.emplace_back(add_speedups);
      point.comparisons.emplace_back([&, tried](std::vector<Result>& rows) {
        const std::size_t plans = scenario.plans().size();
        double best_speedup = 1;
        for (std::size_t i = 0; i < rows.size(); ++i) {
          if (i < plans) slowest_us = std::max(slowest_us, *rows[i].p50_us);
          if (i < plans || rows[i].wrong > 0U || rows[i].speedup <= best_speedup) continue;
          best_speedup = *rows[i].speedup;
          planned.fastest = tried[i - plans];
        }
      });
    });
  }

  /// Nothing if a call cannot run on this back end.
  std::optional<std::vector<StepTrial::Way>> ways_on(Backend backend) {
    std::vector<StepTrial::Way> ways;
    for (PlannedCall& planned : calls_) {
      BackendPlan* const found = planned.plan_on(backend);
      if (found == nullptr) return std::nullopt;
      ways.push_back({&*planned.scenario, &found->plan});
    }
    return ways;
  }

  std::vector<StepTrial::Way> fastest_ways_of_mpi(Point& point) {
    std::vector<StepTrial::Way> ways = ways_on(Backend::mpi).value();
    for (std::size_t call = 0; call < ways.size(); ++call) {
      if (const auto& fastest = calls_[call].fastest)
        ways[call].plan = &point.keep<Plan>(plan_with(*ways[call].scenario, *fastest).first);
    }
    return ways;
  }

  void add_step_trials(Point& point, const SampledStep& sample, bool overlaps) {
    const auto add = [&](const std::vector<StepTrial::Way>& ways) {
      if (overlaps) point.add_part<StepTrial>(step_, sample, ways, false);
      point.add<StepTrial>(step_, sample, ways, true);
    };
    for (const Backend backend : options_.backends) {
      if (const auto ways = ways_on(backend)) {
        add(*ways);
      } else {
        point.skip({.backend = std::string(name_of(backend))},
                   "one of its calls cannot run on this back end");
      }
    }
    if (tries_mpi_algorithms()) add(fastest_ways_of_mpi(point));
  }

  /// With `overlaps`, each row follows one of the same step without its computing.
  void complete_step_rows(std::vector<Result>& rows, bool overlaps) const {
    Result computing;
    computing.p50_us = step_.compute_us();
    std::vector<Result> steps;
    for (std::size_t i = overlaps ? 1 : 0; i < rows.size(); i += overlaps ? 2 : 1) {
      Result& row = steps.emplace_back(overlaps ? overlap_row(computing, rows[i - 1], rows[i]) : rows[i]);
      row.compute_us = computing.p50_us;
      row.waiting_us = std::max(*row.p50_us - *row.compute_us, 0.0);
      if (!overlaps) row.communication_us = row.waiting_us, row.hidden_share = 0;
    }
    if (tries_mpi_algorithms()) steps.back().algorithm = fastest_algorithms;
    add_speedups(steps);
    rows = steps;
  }

  void measure_step() {
    const TimingOptions& timing = options_.sweep.timing;
    const SampledStep sample(step_, call_us_, timing.duration / 3, job_.rank());
    const bool overlaps = step_.compute_us() > 0 && std::ranges::any_of(step_.calls, &Call::async);
    const std::optional limit = step_.least_microseconds(job_.context().topology(), job_.link_speeds());
    std::vector<Result> rows;
    const auto complete = [&](Result& row) {
      row.variant = "step";
      set_limit(row, limit, job_.link_speeds());
      if (sample.share < 1) {
        add_caveat(row, results::Caveat::sampled,
                   fmt::format("the step is sampled: {:.2g}% of it ran, and its times are scaled up. A "
                               "longer --duration runs more",
                               100 * sample.share));
      }
      if (row.p50_us) rows.push_back(row);
    };
    sweep(timing, complete).run_point("the step", [&](Point& point) {
      add_step_trials(point, sample, overlaps);
      point.comparisons.emplace_back([&](std::vector<Result>& all) { complete_step_rows(all, overlaps); });
    });
    for (const Result& row : rows) job_.remark(conclusion_of(row));
  }

  std::string conclusion_of(const Result& row) const {
    std::string text =
        fmt::format("{}: {} a step, {:.0f}% of it exposed communication",
                    row.algorithm == fastest_algorithms ? "mpi's fastest algorithms" : row.backend,
                    format_time(*row.p50_us), 100 * *row.waiting_us / *row.p50_us);
    if (!row.speedup || row.algorithm == "native" || job_.context().oversubscribed()) return text;
    const double saved = 100 * (1 - 1 / *row.speedup);
    return fmt::format("{}; {:.1f}% {} than mpi", text, std::abs(saved), saved >= 0 ? "less" : "more");
  }

  Job& job_;
  const ReplayOptions& options_;
  const WorkloadStep& step_;
  CommonStart common_start_;
  std::map<std::pair<std::string, bool>, Group*>
      groups_;  // by their name, and whether they are for async calls
  std::deque<PlannedCall> calls_;
  std::vector<double> call_us_;  // on the slowest back end
};

void require_same_replay(const Job& job, const ReplayOptions& options, const results::Workload& workload) {
  std::vector<bootstrap::OptionValue> values{
      {"the workload's checksum", std::to_string(std::hash<std::string>()(workload.text()))},
      {"--backend", joined(options.backends, ",", name_of<Backend>)},
      {"--link-speed", options.job.link_speed ? "given" : "not given"},
      {"--mpi-algorithm", options.mpi_algorithms.empty() ? "not given" : options.mpi_algorithms}};
  append_values(options.sweep.timing, values);
  job.bootstrap().require_same(values);
}

}  // namespace

void replay(Job& job, const ReplayOptions& options) {
  results::Workload workload;
  if (options.file) {
    workload = read_workload(job, *options.file);
  } else {
    const std::string config = job.read_file(*options.model_file, results::Model::most_file_bytes);
    job.bootstrap().together([&] {
      workload = model_workload(options, config);
      require_ranks(workload, job.size(), "the job");
    });
  }
  require_same_replay(job, options, workload);
  const WorkloadStep step(workload, std::bind_front(&Job::read_file, &job));
  if (std::ranges::count(options.backends, Backend::mpi) == 0)
    job.warn_unused({"--mpi-algorithm"}, "it is for the mpi back end");
  job.remark(options.file ? "replay of " + *options.file : workload.comments.front());
  Replayer(job, options, step).run();
}

}  // namespace fabmark::bench
