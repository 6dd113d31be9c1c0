#pragma once

#include "bench/p2p/loops/loop.hpp"
#include "bench/p2p/protocol.hpp"

// How the harness measures a loop between two sides: the client runs the harness, and the server follows.
namespace fabmark::bench {

/// One row, as the harness sees it: each batch is a command to the server and the client's part in it.
class PairTrial : public Trial {
 public:
  PairTrial(const Control& control, const Channel& channel, Loop& loop, const RunPoint& point, bool verify)
      : control_(control), channel_(channel), loop_(loop), point_(point), verify_(verify) {}

  Limits limits() const override;
  Totals run(const Batch& batch, Histogram& samples) override;
  void describe(const Totals& totals, Result& row) const override;

 private:
  std::uint64_t longest_command() const;

  const Control& control_;
  const Channel& channel_;
  Loop& loop_;
  RunPoint point_;
  bool verify_;
  Totals last_;
};

/// For the phases in messages: "size 4k".
inline std::string size_name(const RunPoint& point) { return "size " + format_bytes(point.bytes); }

/// The server's part in any number of trials. `before_batch` may refuse a command by throwing.
Bye serve_batches(const Control& control, Loop& loop,
                  const std::function<void(const Run&)>& before_batch = {});

}  // namespace fabmark::bench
