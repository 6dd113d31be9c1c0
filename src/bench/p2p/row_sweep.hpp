#pragma once

#include <functional>
#include <string_view>

#include "bench/harness/flow_meter.hpp"
#include "bench/harness/measure.hpp"
#include "bench/harness/printer.hpp"
#include "bench/p2p/rows.hpp"

// A client's part in a run, between two hosts or under --pairs.
namespace fabmark::bench {

/// Where a client's rows go: to its reporter, or to its job's.
struct RowOutput {
  std::function<void(Result)> show_perf;
  std::function<void(std::string_view, Audience)> remark;
  SampleSink samples;
};

/// Says how the rows are measured, and what their figures mean.
void explain_rows(const Session& session, const TwoHostOptions& options, const RowOutput& output);

void measure_rows(Session& session, FlowMeter& meter, const TwoHostOptions& options,
                  const std::vector<RowSpec>& rows, Watchdog& watchdog, const RowOutput& output);

}  // namespace fabmark::bench
