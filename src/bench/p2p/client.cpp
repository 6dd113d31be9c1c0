#include "bench/p2p/client.hpp"

#include <algorithm>

#include "bench/harness/launch.hpp"
#include "bench/harness/sweep.hpp"
#include "bench/p2p/loops/atomic_model.hpp"
#include "bench/p2p/pair_trial.hpp"
#include "bench/p2p/rows.hpp"
#include "bootstrap/socket_bootstrap.hpp"

namespace fabmark::bench {
namespace {

void introduce(const CommandLine& command_line, const TwoHostOptions& options, const Session& session,
               Reporter& reporter) {
  const Host& server = session.peer();
  const transport::Provider& provider = session.channel().endpoint().provider();
  results::Launch launch = describe_launch(command_line);
  for (const std::string& reason : session.passed_over()) reporter.remark(reason);
  reporter.remark(fmt::format("provider {}{}, {} endpoint on {}: client {} ({}), server {} ({})",
                              provider.name(),
                              options.fabric.provider.empty() ? " (the fastest that reaches the server)" : "",
                              name_of(options.config.endpoint), session.domains(), launch.hosts,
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
  reporter.remark(conventions_of(options.config, options.output.rate_unit()));

  launch.hosts += " " + server.name;
  launch.addresses = session.own_ip() + " " + session.peer_ip();
  launch.binding += " " + server.binding;
  launch.libfabric_version = transport::libfabric_version();
  if (server.libfabric_version != launch.libfabric_version)
    launch.libfabric_version += " " + server.libfabric_version;
  reporter.begin(std::move(launch), table_for(options));
}

void send_more_config(const Control& control, const RunConfig& config, const TwoHostOptions& options) {
  if (config.revision >= 2) return control.send(MoreConfig{config});
  if (bootstrap::to_bytes(MoreConfig{config}) == bootstrap::to_bytes(MoreConfig{})) return;
  fail<UsageError>("the server's release of fabmark is too old for {}: update it, or leave that out",
                   joined(options.more_config_options, " "));
}

/// A run of every atomic has hundreds of rows, which share the time of a sweep.
TimingOptions timing_for(const TwoHostOptions& options, const std::vector<RowSpec>& rows) {
  TimingOptions timing = options.sweep.timing;
  if (options.config.benchmark == Benchmark::atomic && !options.fixed_duration) {
    timing.duration = std::min(timing.duration, Duration(std::chrono::seconds(6)) / std::ssize(rows));
  }
  return timing;
}

void run_sweep(const Session& session, const TwoHostOptions& options, const std::vector<RowSpec>& rows,
               Watchdog& watchdog, Reporter& reporter) {
  const TimingOptions timing = timing_for(options, rows);
  const bool shares_core = session.shares_one_core();
  const RowSpec* current = nullptr;
  const auto report = [&](Result row) {
    name_row(session.channel(), current->point, row);
    row.domain = session.domains();
    for (const std::string& reason : session.passed_over()) results::add_note(row.caveat, reason);
    if (shares_core && row.iterations)
      results::add_note(row.caveat, "both sides share one core: the timings are not meaningful");
    reporter.show_perf(row);
    if (row.transfers == 0U && row.lost > 0U && !row.step) {
      fail<FabricError>(
          "no datagram of {} bytes was delivered, although probes were: check the firewall and the MTU",
          current->point.bytes);
    }
  };
  const auto name = [](const RowSpec& row) { return size_name(row.point); };
  Sweep{timing, watchdog, report, reporter.sample_sink()}.run(
      rows, name, [&](const RowSpec& row, Point& point) {
        current = &row;
        if (!row.skipped.empty()) return point.skip({}, row.skipped);
        point.add<PairTrial>(session.control(), session.channel(), session.loop(), row.point, timing.verify);
      });
  if (options.config.benchmark != Benchmark::atomic && rows.size() < options.sweep.sizes.size()) {
    reporter.remark(
        fmt::format("the sweep stops at the endpoint's limit of {} bytes", session.longest_message()));
  }
}

}  // namespace

ExitStatus run_client(bootstrap::Socket socket, const CommandLine& command_line,
                      const TwoHostOptions& options, Watchdog& watchdog, Reporter& reporter) {
  bootstrap::SocketBootstrap bootstrap(std::move(socket), 0, options.fabric.timeout);
  bootstrap.start_heartbeat(watchdog);
  Session session(bootstrap, watchdog, options);
  const Control& control = session.control();
  try {
    RunConfig config = options.config;
    if (config.benchmark == Benchmark::atomic) {
      config.largest =
          std::max<std::uint64_t>(config.largest, size_of(transport::AtomicType::long_double_complex));
    }
    control.send(Hello{.token = options.token});
    control.receive<bootstrap::Agreed>();
    Proposal proposal{config, options.fabric.timeout, options.values};
    proposal.options.push_back({std::string(revision_option), std::to_string(protocol_revision)});
    control.send(proposal);
    config.revision = control.receive<bootstrap::Agreed>().revision;
    send_more_config(control, config, options);
    session.open(config, options.max_memory);

    const std::vector<RowSpec> rows = list_rows(options, session);
    introduce(command_line, options, session, reporter);
    run_sweep(session, options, rows, watchdog, reporter);
    bootstrap.allow_leaving();
    session.close({reporter.status() != ExitStatus::success});
  } catch (const std::exception& error) {
    bootstrap.abort(error);
  }
  if (reporter.status() != ExitStatus::success) tell_user("wrong data arrived: see the column 'wrong'");
  return reporter.status();
}

}  // namespace fabmark::bench
