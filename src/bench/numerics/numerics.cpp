#include "bench/numerics/numerics.hpp"

#include <nlohmann/json.hpp>

#include "bench/coll/collective_trial.hpp"
#include "bench/coll/collectives.hpp"
#include "bench/coll/sweep.hpp"
#include "bench/numerics/rounding.hpp"

namespace fabmark::bench {
namespace {

using results::Answer;

class NumericsTrial : public CollectiveTrial {
 public:
  NumericsTrial(Scenario& scenario, BackendPlan& planned, const Rounding& rounding)
      : CollectiveTrial(scenario, planned, [&plan = planned.plan] { plan.run(); }), rounding_(rounding) {}

  void describe(const Totals& totals, Result& row) const override {
    CollectiveTrial::describe(totals, row);
    const auto answer = [](bool holds) { return holds ? Answer::yes : Answer::no; };
    row.mean_ulp = rounding_.mean_ulp;
    row.max_ulp = rounding_.max_ulp;
    row.same_on_all_ranks = answer(rounding_.same_on_all_ranks);
    row.same_when_repeated = answer(rounding_.same_when_repeated);
    row.same_at_any_length = answer(rounding_.same_at_any_length);
  }

 private:
  Rounding rounding_;
};

nlohmann::ordered_json summary_of(const Result& row) {
  return {{"backend", row.backend},
          {"algorithm", row.algorithm},
          {"dtype", row.dtype},
          {"bytes", row.bytes.value_or(0)},
          {"p50_us", row.p50_us.value_or(0)},
          {"mean_ulp", row.mean_ulp.value_or(0)},
          {"max_ulp", row.max_ulp.value_or(0)},
          {"same_on_all_ranks", row.same_on_all_ranks == Answer::yes},
          {"same_when_repeated", row.same_when_repeated == Answer::yes},
          {"same_at_any_length", row.same_at_any_length == Answer::yes}};
}

void require_inexact_sums(const CollectiveOptions& options) {
  if (options.type == DataType::int32 || options.type == DataType::int64)
    fail<UsageError>("--dtype: a sum of {} is exact; choose a floating-point type", name_of(options.type));
  if (options.op != ReduceOp::sum) fail<UsageError>("--op: only sums are examined");
  if (options.groups > 1 || options.roofline || !options.mpi_algorithms.empty() ||
      options.sweep.timing.interval)
    fail<UsageError>("--groups, --roofline, --mpi-algorithm and --interval are for fabmark-allreduce");
}

}  // namespace

ExitStatus run_numerics(CommandLine& command_line) {
  CollectiveOptions options{"numerics", coll::Collective::allreduce};
  options.default_sizes = "1M";
  options.job.output.json_file_is_optional = true;
  nlohmann::ordered_json summaries = nlohmann::ordered_json::array();

  const auto add_trials = [&summaries](Scenario& scenario, Point& point) {
    scenario.job.bootstrap().together([&] { require_inexact_sums(scenario.options); });
    const RoundingProbe probe(scenario);
    for (BackendPlan& each : scenario.plans())
      point.add<NumericsTrial>(scenario, each, probe.examine(each.plan));
    point.comparisons.emplace_back([&summaries](std::vector<Result>& rows) {
      for (const Result& row : rows) summaries.push_back(summary_of(row));
    });
  };
  return run_collective(command_line, options, describe_allreduce, [&](const CollectiveOptions& /*chosen*/) {
    using enum Cell;
    return TimingMethod{
        .add_trials = add_trials,
        .table = {bytes, backend, algorithm, same_on_all_ranks, same_when_repeated, same_at_any_length,
                  mean_ulp, max_ulp, p50, wrong},
        .legend =
            {"ranks, repeats, lengths: whether a sum has the same bits on all ranks, in every run, and in "
             "vectors of any length",
             "ulp: the distance from the exact sum, in units of the last place. One rounding has a mean "
             "of 0.25. p50 is in us"},
        .finish =
            [&summaries](Reporter& reporter) {
              reporter.add_json_members({{"rows", summaries}});
            },
        .screen_legend = "Same bits on all ranks, when repeated, at all lengths? Then the error in ulps."};
  });
}

}  // namespace fabmark::bench
