#pragma once

#include <optional>

#include "bench/harness/options.hpp"
#include "bench/traffic/load.hpp"
#include "bench/traffic/probe.hpp"
#include "coll/runtime/context.hpp"

// A pattern's load and its latency, as the harness measures them. All ranks run them together.
namespace fabmark::bench {

/// The total of all flows. Unless -I counts the messages, all flows run for the same time, each at its own
/// speed.
class LoadTrial : public Trial {
 public:
  LoadTrial(coll::Context& context, const TimingOptions& timing, const Flows& flows, std::uint64_t bytes,
            std::uint64_t window);

  Limits limits() const override { return {.most = max_iterations, .flows = flows_.size()}; }
  Totals run(const Batch& batch, Histogram& samples) override;
  void describe(const Totals& totals, Result& row) const override;

  Load& load() { return *load_; }

 private:
  std::optional<Duration> time_for(const Batch& batch, bool keeps_samples) const;

  coll::Context& context_;
  const TimingOptions& timing_;
  const Flows& flows_;
  std::uint64_t bytes_;
  std::optional<Load> load_;
  Duration message_time_{};  // of the slowest flow
  bool stretched_ = false;   // whether an interval was too short for the messages
};

/// The probe's latency, alone or under a load.
class ProbeTrial : public Trial {
 public:
  ProbeTrial(coll::Context& context, const TimingOptions& timing, LatencyProbe& probe, Load* load)
      : context_(context), timing_(timing), probe_(probe), load_(load) {}

  /// The harness times at least three units, which is enough for a p99.
  Limits limits() const override { return {.unit = 100}; }
  Totals run(const Batch& batch, Histogram& samples) override;
  void describe(const Totals& /*totals*/, Result& row) const override { row.checked = "every"; }

 private:
  coll::Context& context_;
  const TimingOptions& timing_;
  LatencyProbe& probe_;
  Load* load_;
};

}  // namespace fabmark::bench
