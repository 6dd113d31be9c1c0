#include "bench/p2p/client.hpp"

#include <algorithm>

#include "bench/harness/launch.hpp"
#include "bench/p2p/loops/atomic_model.hpp"
#include "bench/p2p/rows.hpp"
#include "cli/main.hpp"
#include "util/host.hpp"

namespace fabmark::bench {
namespace {

/// One row, as the harness sees it: each batch is a command to the server and this side's part in it.
class RemoteTrial : public Trial {
 public:
  RemoteTrial(Control& control, const Session& session, const RunPoint& point, bool verify, bool crowded)
      : control_(control),
        channel_(session.channel()),
        loop_(session.loop()),
        config_(channel_.config()),
        point_(point),
        verify_(verify),
        crowded_(crowded) {}

  Limits limits() const override {
    return {.unit = config_.takes_turns() || point_.one_at_a_time ? 1 : config_.group(),
            .most = max_iterations};
  }

  Totals run(const Batch& batch, Histogram& samples) override {
    // A single check could miss: the one datagram may be lost, or the one comparison false.
    const bool chancy =
        config_.benchmark == Benchmark::atomic || config_.endpoint == transport::EndpointType::dgram;
    const std::uint64_t total =
        std::max<std::uint64_t>(batch.iterations, chancy && batch.phase == Phase::checking ? 32 : 1);
    Totals totals;
    while (totals.iterations < total) {
      last_ =
          command({point_, {batch.phase, std::min(total - totals.iterations, longest_piece()), batch.verify}},
                  samples);
      totals += last_;
    }
    return totals;
  }

  void describe(const Totals& totals, Result& row) const override {
    name_row(channel_, point_, row);
    results::add_note(row.note, loop_.caveat(point_, verify_));
    if (config_.is_rma(RmaOp::read) && config_.pattern == Pattern::latency)
      results::add_note(row.note, "a whole round trip");
    if (crowded_) results::add_note(row.note, "both sides share one core: the timings are not meaningful");
    if (config_.endpoint == transport::EndpointType::dgram) row.lost = totals.lost;
    if (totals.lost != 0) results::add_note(row.note, fmt::format("{} datagrams lost", totals.lost));
    if (config_.pattern == Pattern::poll && verify_) row.early_markers = totals.early_markers;
  }

 private:
  /// A passive server sees no sign of life during a batch, so it must get its next command well in time.
  std::uint64_t longest_piece() const {
    if (!config_.one_sided()) return max_iterations;
    const double growth = in_seconds(control_.timeout() / 8) / in_seconds(std::max(last_.wall, Duration(1)));
    const double count = std::clamp(static_cast<double>(last_.iterations) * growth, 1.0, 1e12);
    return round_up(static_cast<std::uint64_t>(count), limits().unit);
  }

  Totals command(const Run& run, Histogram& samples) {
    control_.watchdog().set_phase(phase_of(run));
    const Clock::time_point start = Clock::now();
    control_.send(run);
    Totals totals = loop_.run(run.point, run.batch, samples);
    const auto findings = control_.receive<Findings>([this] { loop_.idle(); });
    totals.wrong += findings.wrong;
    totals.early_markers += findings.early_markers;
    totals.wall = Clock::now() - start;
    return totals;
  }

  Control& control_;
  const Channel& channel_;
  Loop& loop_;
  const RunConfig& config_;
  RunPoint point_;
  bool verify_;
  bool crowded_;
  Totals last_;
};

void introduce(const CommandLine& command_line, const TwoHostOptions& options, const Session& session,
               Reporter& reporter) {
  const Host& server = session.peer();
  const transport::Provider& provider = session.channel().endpoint().provider();
  results::Launch launch = describe_launch(command_line);
  for (const std::string& reason : session.passed_over()) reporter.remark(reason);
  reporter.remark(fmt::format("provider {}{}, {} endpoint on {}: client {} ({}), server {} ({})",
                              provider.name(),
                              options.fabric.provider.empty() ? " (the fastest that reaches the server)" : "",
                              name_of(options.config.endpoint), provider.domain(), launch.hosts,
                              session.own_ip(), server.name, session.peer_ip()));
  if (const compute::Device* device = session.channel().device()) {
    reporter.remark(
        fmt::format("buffers: the client's on {}, the server's on {}", label_of(*device), server.device));
    launch.cpu += fmt::format("; {}; {}", label_of(*device), server.device);
  }
  if (options.config.benchmark != Benchmark::atomic) {
    Result row;
    name_row(session.channel(), {}, row);
    reporter.remark(fmt::format("{}: {}", row.variant, row.settings));
  }
  reporter.remark(conventions_of(options.config));

  launch.hosts += " " + server.name;
  launch.addresses = session.own_ip() + " " + session.peer_ip();
  launch.binding += " " + server.binding;
  launch.libfabric_version = transport::libfabric_version();
  if (server.libfabric_version != launch.libfabric_version)
    launch.libfabric_version += " " + server.libfabric_version;
  reporter.begin(std::move(launch), table_for(options));
}

/// A run of every atomic has hundreds of rows, which share the time of a sweep.
TimingOptions timing_for(const TwoHostOptions& options, const std::vector<PlannedRow>& rows) {
  TimingOptions timing = options.sweep.timing;
  if (options.config.benchmark == Benchmark::atomic && !options.fixed_duration) {
    timing.duration = std::min(timing.duration, Duration(std::chrono::seconds(6)) / std::ssize(rows));
  }
  return timing;
}

void sweep(Control& control, const Session& session, const TwoHostOptions& options,
           const std::vector<PlannedRow>& rows, Reporter& reporter) {
  const TimingOptions timing = timing_for(options, rows);
  const std::string binding = cpu_binding();
  const bool crowded = options.local && binding == session.peer().binding;
  for (const PlannedRow& planned : rows) {
    if (!planned.skipped.empty()) {
      Result row;
      name_row(session.channel(), planned.point, row);
      row.note = "skipped: " + planned.skipped;
      reporter.show_perf(row);
      continue;
    }
    RemoteTrial trial(control, session, planned.point, timing.verify, crowded);
    measure(std::array<Trial*, 1>{&trial}, timing,
            [&](std::span<Result> results) { reporter.show_perf(results[0]); });
  }
  if (options.config.benchmark != Benchmark::atomic && rows.size() < options.sweep.sizes.size()) {
    reporter.remark(
        fmt::format("the sweep stops at the endpoint's limit of {} bytes", session.longest_message()));
  }
}

}  // namespace

std::string phase_of(const Run& run) {
  constexpr std::array doing{"the warm-up of", "timing", "checking"};
  return fmt::format("{} size {}", doing.at(static_cast<std::size_t>(run.batch.phase)),
                     format_bytes(run.point.bytes));
}

ExitStatus run_client(bootstrap::Socket socket, const CommandLine& command_line,
                      const TwoHostOptions& options, Watchdog& watchdog, Reporter& reporter) {
  Control control(std::move(socket), watchdog, {Side::client, options.fabric.timeout});
  Session session(control, options);
  control.guard([&] {
    RunConfig config = options.config;
    if (config.benchmark == Benchmark::atomic) {
      config.largest =
          std::max<std::uint64_t>(config.largest, size_of(transport::AtomicType::long_double_complex));
    }
    control.send(Hello{.token = options.token});
    control.receive<Agreed>();
    control.send(Proposal{config, options.fabric.timeout, options.terms});
    control.receive<Agreed>();
    session.meet(config, options.max_memory);

    const std::vector<PlannedRow> rows = plan_rows(options, session);
    introduce(command_line, options, session, reporter);
    sweep(control, session, options, rows, reporter);
    session.part({reporter.status() != ExitStatus::success});
  });
  if (reporter.status() != ExitStatus::success) tell_user("wrong data arrived: see the column 'wrong'");
  return reporter.status();
}

}  // namespace fabmark::bench
