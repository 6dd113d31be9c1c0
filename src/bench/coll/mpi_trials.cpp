#include "bench/coll/mpi_trials.hpp"

#include <algorithm>

#include "bench/coll/collective_trial.hpp"
#include "coll/backends/mpi_backend.hpp"
#include "coll/plan/internals.hpp"

namespace fabmark::bench {
namespace {

using coll::MpiAlgorithm;

class MpiAlgorithmTrial : public CollectiveTrial {
 public:
  MpiAlgorithmTrial(Scenario& scenario, BackendPlan& planned, const MpiAlgorithm& asked,
                    const MpiAlgorithm& runs)
      : CollectiveTrial(scenario, planned, [&plan = planned.plan] { plan.run(); }),
        asked_(asked.text()),
        runs_(runs.text()) {}

  std::string qualifier() const override { return "with Open MPI's algorithm " + runs_; }

  void describe(const Totals& totals, Result& row) const override {
    CollectiveTrial::describe(totals, row);
    row.algorithm = runs_;
    if (runs_ != asked_) results::add_note(row.note, asked_ + " falls back to this");
  }

 private:
  std::string asked_;
  std::string runs_;
};

}  // namespace

std::vector<MpiAlgorithm> chosen_mpi_algorithms(const CollectiveOptions& options, int ranks) {
  const std::vector<MpiAlgorithm> offered = coll::mpi_algorithms_of(options.collective, ranks);
  if (options.mpi_algorithms == "all") return {offered.begin() + 1, offered.end()};
  std::vector<MpiAlgorithm> chosen;
  for (const std::string_view given : split(options.mpi_algorithms, ',')) {
    const auto found =
        std::ranges::find_if(offered, [&](const MpiAlgorithm& each) { return each.is_named(given); });
    if (found == offered.end()) {
      fail<UsageError>("'{}' is not one of Open MPI's algorithms for {} on {} ranks: {}", given,
                       coll::mpi_collective_of(options.collective).name, ranks,
                       joined(offered, ", ", &MpiAlgorithm::text));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

std::pair<Plan, MpiAlgorithm> plan_with(const Scenario& scenario, const MpiAlgorithm& algorithm) {
  Plan plan = scenario.plan({.backend = Backend::mpi});
  MpiAlgorithm runs = dynamic_cast<coll::MpiInstance&>(detail::Internals::backend(plan)).choose(algorithm);
  return {std::move(plan), std::move(runs)};
}

std::vector<MpiAlgorithm> add_mpi_trials(Scenario& scenario, std::span<const MpiAlgorithm> asked,
                                         Point& point) {
  std::vector<MpiAlgorithm> added;
  for (const MpiAlgorithm& algorithm : asked) {
    auto [plan, runs] = plan_with(scenario, algorithm);
    if (std::ranges::count(added, runs) > 0) continue;
    added.push_back(runs);
    auto& planned = point.keep<BackendPlan>(BackendPlan{Backend::mpi, std::move(plan)});
    point.add<MpiAlgorithmTrial>(scenario, planned, algorithm, runs);
  }
  return added;
}

}  // namespace fabmark::bench
