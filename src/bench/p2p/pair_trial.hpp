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

 protected:
  /// Runs a batch, or a part of one, on both sides.
  virtual Totals run_command(const Run& run, Histogram& samples);

  /// Waits for what the server's checks found in that command.
  void add_server_errors(Totals& totals) const;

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

/// Calls `serve` for each command of the client until it says Bye. `serve` answers with send_errors.
Bye serve_commands(const Control& control, const std::function<void(const Run&)>& serve);
void send_errors(const Control& control, const Totals& totals);

/// The server's part in any number of trials on one loop.
Bye serve_batches(const Control& control, Loop& loop);

}  // namespace fabmark::bench
