#pragma once

#include <vector>

#include "results/schema/result.hpp"
#include "results/workload/workload.hpp"

namespace fabmark::results {

inline constexpr std::string_view profile_benchmark = "profile";
inline constexpr std::string_view profiled_computing = "computing";

/// Whether the text looks like a workload file, valid or not.
bool is_workload(std::string_view text);

/// What fabmark-profile measured, with a row for each kind of call and for what is not a collective. Their
/// `elapsed_us` add up to the run. Throws a UsageError for a workload that is no profile.
std::vector<Result> profile_rows(const Workload& workload);

}  // namespace fabmark::results
