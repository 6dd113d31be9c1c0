#pragma once

#include <cstddef>
#include <optional>

#include "bench/launch/job.hpp"
#include "bench/links/survey.hpp"

namespace fabmark::bench {

/// The defaults of --threshold. Where nodes share cores, a healthy link's speed halves or doubles as the
/// scheduler moves its two ends.
inline constexpr double usual_threshold_percent = 100 * (1 - results::LinkStandard().least_share);
inline constexpr double oversubscribed_threshold_percent = 60;

struct LinksOptions {
  JobOptions job{.routing = bootstrap::Routing::through_rank_0};
  SweepOptions sweep{.timing = {.duration = std::chrono::milliseconds(100)}};
  bool one_at_a_time = false;
  std::optional<std::size_t> sample;  ///< partners for each node
  std::optional<double> threshold_percent;
  double latency_factor = results::LinkStandard().most_latency_factor;
  std::optional<double> expected_mb_per_s;
};

void add_options(CommandLine& command_line, LinksOptions& options);

/// Measures the links between the job's nodes, and names those that are slow. All ranks together.
void survey_links(Job& job, const LinksOptions& options);

/// Rank 0's part, for each rail in turn: measures all pairs, confirms the suspects, and reports. `common`
/// holds what all rows share, and in `bytes` the size of the streamed messages.
void lead_surveys(Job& job, const LinksOptions& options, Coordinator& coordinator, std::vector<Survey> rails,
                  const Result& common);

}  // namespace fabmark::bench
