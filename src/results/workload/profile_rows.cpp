#include "results/workload/profile_rows.hpp"

#include <algorithm>

namespace fabmark::results {

bool is_workload(std::string_view text) {
  const std::string_view start = text.substr(0, MiB);
  return start.starts_with(Workload::first_line) || start.find("\n[[op]]") != std::string_view::npos;
}

std::vector<Result> profile_rows(const Workload& workload) {
  if (!workload.profile)
    fail<UsageError>("is a workload without measurements: fabmark-replay --csv makes results of it");
  std::vector<Result> rows;
  double rest_us = workload.profile->run_us;
  const auto add = [&](std::string_view name, double microseconds) -> Result& {
    Result& row = rows.emplace_back(Result{
        .benchmark = std::string(profile_benchmark), .variant = std::string(name), .ranks = workload.ranks});
    row.label = workload.profile->program;
    row.metric = "elapsed_us";
    row.elapsed_us = microseconds;
    rest_us -= microseconds;
    return row;
  };
  for (const Workload::Operation& operation : workload.operations) {
    if (!operation.transfer_us || !operation.waiting_us) continue;
    const double calls = static_cast<double>(operation.repeat) * workload.share_of_ranks(operation);
    Result& row = add(operation.name, calls * (*operation.transfer_us + *operation.waiting_us));
    row.transfers = operation.repeat;
    row.mean_us = operation.transfer_us;
    row.waiting_us = calls * *operation.waiting_us;
  }
  add("point-to-point", workload.profile->point_to_point_us);
  add("other calls of MPI", workload.profile->other_mpi_us);
  add(profiled_computing, std::max(rest_us, 0.0));
  return rows;
}

}  // namespace fabmark::results
