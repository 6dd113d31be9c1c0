#include "bench/p2p/row_sweep.hpp"

#include <algorithm>

#include "bench/harness/sweep.hpp"
#include "bench/p2p/streams_trial.hpp"

namespace fabmark::bench {
namespace {

/// A run of every atomic has hundreds of rows, which share the time of a sweep.
TimingOptions timing_for(const TwoHostOptions& options, const std::vector<RowSpec>& rows) {
  TimingOptions timing = options.sweep.timing;
  if (options.config.benchmark == Benchmark::atomic && !options.fixed_duration) {
    timing.duration = std::min(timing.duration, Duration(std::chrono::seconds(6)) / std::ssize(rows));
  }
  return timing;
}

/// Refuses a --rate so low that the peer would time out between two transfers.
void require_rate_suits(const Session& session, const std::vector<RowSpec>& rows) {
  const Pacer* pacer = session.channel().pacer();
  for (const RowSpec& row : rows) {
    if (pacer == nullptr || !row.skipped.empty()) continue;
    if (row.point.bytes == 0) fail<UsageError>("--rate: messages of 0 bytes have no rate");
    const Duration gap = pacer->time_for(row.point.bytes);
    if (gap > session.channel().longest_pause()) {
      fail<UsageError>(
          "--rate: a transfer of {} would be due only every {:.3g} s. Give a higher rate, smaller sizes, or "
          "both sides a --timeout of 8 times that",
          format_bytes(row.point.bytes), in_seconds(gap));
    }
  }
}

void add_session(const Session& session, const RunPoint& point, Result& row) {
  name_row(session.channel(), point, row);
  row.ranks = 2 * session.pairs();
  row.domain = session.domains();
  add_passed_over(row, session.passed_over());
  if (!row.iterations) return;
  if (session.shares_one_core()) {
    add_caveat(row, results::Caveat::oversubscribed,
               "both sides share one core: the timings are not meaningful");
  } else if (session.oversubscribed()) {
    add_caveat(row, results::Caveat::cpu_limited,
               "more streams than cores: the processor may limit the total");
  }
}

}  // namespace

void explain_rows(const Session& session, const TwoHostOptions& options, const RowOutput& output) {
  if (options.config.benchmark != Benchmark::atomic) {
    Result row;
    name_row(session.channel(), {}, row);
    output.remark(fmt::format("{}: {}", row.variant, row.settings), Audience::all);
  }
  output.remark(conventions_of(options.config, options.output.rate_unit()), Audience::log);
  output.remark(screen_legend_of(options.config, session.all_streams()), Audience::screen);
  if (session.all_streams() > 1) {
    output.remark(fmt::format("rates are the total of {} streams over one common interval, and times are "
                              "those of a single stream",
                              session.all_streams()),
                  Audience::log);
  }
}

void measure_rows(Session& session, FlowMeter& meter, const TwoHostOptions& options,
                  const std::vector<RowSpec>& rows, Watchdog& watchdog, const RowOutput& output) {
  require_rate_suits(session, rows);
  const TimingOptions timing = timing_for(options, rows);
  const results::RateUnit unit = options.output.rate_unit();
  const RowSpec* current = nullptr;
  const auto report = [&](Result row) {
    add_session(session, current->point, row);
    output.show_perf(row);
    for (std::size_t i = 0; options.per_stream && i < row.stream_mb_per_s.size(); ++i)
      output.remark(fmt::format("{:10.2f} {}/sec  {}", row.stream_mb_per_s[i] * unit.per_mb, unit.name,
                                session.stream_name(i)),
                    Audience::all);
    if (row.transfers == 0U && row.lost > 0U && !row.step) {
      fail<FabricError>(
          "no datagram of {} bytes was delivered, although probes were: check the firewall and the MTU",
          current->point.bytes);
    }
  };
  const auto name = [](const RowSpec& row) { return size_name(row.point); };
  Sweep{timing, watchdog, report, output.samples}.run(rows, name, [&](const RowSpec& row, Point& point) {
    current = &row;
    if (!row.skipped.empty()) return point.skip({}, row.skipped);
    if (session.all_streams() == 1 && !options.pairs)
      return point.add<PairTrial>(session.control(), session.channel(), session.loop(), row.point,
                                  timing.verify);
    point.add<StreamsTrial>(session, meter, row.point, timing);
  });
  if (options.config.benchmark != Benchmark::atomic && rows.size() < options.sweep.sizes.size())
    output.remark(
        fmt::format("the sweep stops at the endpoint's limit of {} bytes", session.longest_message()),
        Audience::all);
}

}  // namespace fabmark::bench
