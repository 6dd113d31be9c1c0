#include "bench/p2p/client.hpp"

#include "bench/harness/launch.hpp"
#include "bench/p2p/admission.hpp"
#include "bench/p2p/row_sweep.hpp"
#include "bootstrap/socket_bootstrap.hpp"

namespace fabmark::bench {
namespace {

void introduce(const CommandLine& command_line, const TwoHostOptions& options, const Session& session,
               Reporter& reporter) {
  const Host& server = session.peer();
  const transport::Provider& provider = session.channel().endpoint().provider();
  results::Launch launch = describe_launch(command_line);
  for (const bootstrap::PassedOver& each : session.passed_over()) reporter.remark(each.remark());
  reporter.remark(
      fmt::format("provider {}{}, {} endpoint on {}: client {} ({}), server {} ({})", provider.name(),
                  options.fabric.provider.empty() ? " (the fastest that reaches the server)" : "",
                  name_of(options.config.endpoint), session.domains(), launch.hosts, session.own_ip(),
                  server.name, session.peer_ip()),
      Audience::log);
  reporter.remark(fmt::format("{} to {}, provider {} on {}, {} endpoint", launch.hosts, server.name,
                              provider.name(), session.domains(), name_of(options.config.endpoint)),
                  Audience::screen);
  if (const compute::Device* device = session.channel().device()) {
    reporter.remark(
        fmt::format("buffers: the client's on {}, the server's on {}", label_of(*device), server.device));
    launch.cpu += fmt::format("; {}; {}", label_of(*device), server.device);
  }

  launch.hosts += " " + server.name;
  launch.addresses = session.own_ip() + " " + session.peer_ip();
  launch.binding += " " + server.binding;
  launch.libfabric_version = transport::libfabric_version();
  if (server.libfabric_version != launch.libfabric_version)
    launch.libfabric_version += " " + server.libfabric_version;
  reporter.begin(std::move(launch), table_for(options));
}

}  // namespace

ExitStatus run_client(bootstrap::Socket socket, const CommandLine& command_line,
                      const TwoHostOptions& options, Watchdog& watchdog, Reporter& reporter) {
  bootstrap::SocketBootstrap bootstrap(std::move(socket), 0, options.fabric.timeout);
  bootstrap.start_heartbeat(watchdog);
  Session session(bootstrap, watchdog, options);
  const Control& control = session.control();
  try {
    if (!options.local) ask_admission(control, options.token);
    control.send(Proposal{options.config, options.fabric.timeout, options.values});
    RunConfig config = options.config;
    config.server_timeout = control.receive<Accepted>().server_timeout;
    session.open(config);

    const std::vector<RowSpec> rows = list_rows(options, session);
    introduce(command_line, options, session, reporter);
    const RowOutput output{[&](Result row) { reporter.show_perf(std::move(row)); },
                           std::bind_front(&Reporter::remark, &reporter), reporter.sample_sink()};
    explain_rows(session, options, output);
    FlowMeter meter;
    measure_rows(session, meter, options, rows, watchdog, output);
    reporter.conclude();
    bootstrap.allow_leaving();
    session.close({reporter.status() != ExitStatus::success});
  } catch (const std::exception& error) {
    bootstrap.abort(error);
  }
  if (reporter.status() != ExitStatus::success) tell_user("wrong data arrived: the table says where");
  return reporter.status();
}

}  // namespace fabmark::bench
