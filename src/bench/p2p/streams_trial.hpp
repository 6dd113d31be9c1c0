#pragma once

#include "bench/harness/flow_meter.hpp"
#include "bench/p2p/pair_trial.hpp"
#include "bench/p2p/session.hpp"

// How the harness measures several streams, of one pair or of many, as one.
namespace fabmark::bench {

/// One row of all streams together. Its time runs from the first stream's start to the last one's end.
class StreamsTrial : public PairTrial {
 public:
  StreamsTrial(Session& session, FlowMeter& meter, const RunPoint& point, const TimingOptions& timing);

  Limits limits() const override;
  void describe(const Totals& totals, Result& row) const override;

 private:
  Totals run_command(const Run& run, Histogram& samples) override;

  Session& session_;
  FlowMeter& meter_;
  const TimingOptions& timing_;
  std::vector<Totals> history_;  // of each stream of every pair, without the checking batch
};

/// Each stream's iterations in a batch, so that all end at about the same time: `most` for the fastest in
/// `history`, and fewer for one that was clearly slower. With equal shares, the fast streams would stand idle
/// while a slow one finished, and the total would be too low. A long share is a multiple of `unit`.
std::vector<std::uint64_t> share_iterations(std::span<const Totals> history, std::uint64_t most,
                                            std::uint64_t unit);

/// The server's part in any number of trials, on one stream or several.
Bye serve_streams(Session& session, FlowMeter& meter, Watchdog& watchdog);

}  // namespace fabmark::bench
