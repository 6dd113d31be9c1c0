#include "bench/p2p/server.hpp"

#include <algorithm>
#include <csignal>

#include "bench/p2p/admission.hpp"
#include "bench/p2p/child.hpp"
#include "bench/p2p/streams_trial.hpp"
#include "bootstrap/socket_bootstrap.hpp"

namespace fabmark::bench {
namespace {

using bootstrap::Listener;
using bootstrap::Socket;

Listener open_port(const TwoHostOptions& options) try {
  return {options.source, options.listen_port};
} catch (const UsageError& error) {
  fail<UsageError>("{}. Choose another port with -B, or another address with -s", error.what());
}

Listener listen(const TwoHostOptions& options) {
  Listener listener = open_port(options);
  if (options.keep_listening && options.token.empty() && !options.no_token &&
      !is_loopback(listener.address().ip)) {
    fail<UsageError>(
        "without a token, anyone who reaches this host could use this server until it is stopped. Set "
        "FABMARK_TOKEN on both sides, listen on loopback only with -s 127.0.0.1, or give --no-token");
  }
  tell_user(fmt::format("listening on {}", listener.address().text()));
  return listener;
}

void check_proposal(const Proposal& proposal, const TwoHostOptions& options) {
  if (!options.serves_all && proposal.config.benchmark != options.config.benchmark) {
    fail<UsageError>("the client is fabmark-{} and the server fabmark-{}", name_of(proposal.config.benchmark),
                     name_of(options.config.benchmark));
  }
  validate(proposal.config);
  require_same_options(
      options.given_values, proposal.options,
      "{} is {} on the server but {} on the client. A server needs no options: the client sends its own");
}

/// A server that others may be waiting for keeps to its --timeout, also to the default one. A server for one
/// run that was given none follows its client.
Duration own_timeout(const TwoHostOptions& options) {
  return !options.local && (options.keep_listening || options.fixed_timeout) ? options.fabric.timeout
                                                                             : longest_timeout;
}

ExitStatus serve(Socket socket, TwoHostOptions options, Watchdog& watchdog) {
  if (!options.local && !options.max_memory) options.max_memory = available_memory() / 2;
  bootstrap::SocketBootstrap bootstrap(std::move(socket), 1, options.fabric.timeout, options.local);
  bootstrap.start_heartbeat(watchdog);
  Session session(bootstrap, watchdog, options);
  const Control& control = session.control();
  const Hook memory_limit = session.memory().enforce(bootstrap, watchdog);
  try {
    auto proposal = control.receive<Proposal>();
    check_proposal(proposal, options);
    RunConfig& config = proposal.config;
    config.server_timeout = own_timeout(options);
    if (!options.fixed_timeout) bootstrap.set_timeout(std::min(proposal.timeout, config.server_timeout));
    control.send(Accepted{config.server_timeout});
    session.open(config);
    if (!options.local) {
      tell_user(fmt::format("serving {} on {}, from {} to {}", bootstrap.name(0),
                            session.channel().endpoint().provider().name(), session.peer_ip(),
                            session.own_ip()));
    }
    FlowMeter meter;
    const Bye bye = serve_streams(session, meter, watchdog);
    bootstrap.allow_leaving();
    session.close(bye);
    if (bye.wrong_data && !options.local) tell_user("wrong data arrived: see the client's results");
    return bye.wrong_data ? ExitStatus::check_failed : ExitStatus::success;
  } catch (const std::exception& error) {
    bootstrap.abort(error);
  }
}

/// Finds a mistyped -p or -d when the server starts, and not when the first client calls.
ExitStatus check_fabric_options(const FabricOptions& fabric, transport::EndpointType given) {
  transport::Requirement need = fabric.narrow_to_one_card({});
  for (const transport::EndpointType type : all_of_enum<transport::EndpointType>()) {
    need.type = type;
    if (!find_providers(need).empty()) return ExitStatus::success;
  }
  need.type = given;
  throw Unsupported(explain_no_provider(need));
}

/// Each client gets a new process, so that no data, leak or crash of one run reaches the next. The listening
/// process never starts libfabric, as some providers do not survive a fork.
ExitStatus keep_serving(const TwoHostOptions& options) {
  if (ChildProcess([&] { return check_fabric_options(options.fabric, options.config.endpoint); }).wait() !=
      0) {
    return ExitStatus::bad_usage;
  }
  std::optional<Watchdog> watchdog(std::in_place, "listening");
  std::optional<Listener> listener = listen(options);
  while (true) {
    std::optional<Socket> socket = admit_client(*listener, options.token, options.fabric.timeout);
    const std::string client = socket->peer_address().text();
    watchdog.reset();  // A signal stays pending for the next one.
    ChildProcess child([&] {
      for (const int signal : {SIGINT, SIGHUP})
        std::signal(signal, SIG_IGN);  // the terminal's are for the parent
      listener.reset();
      Watchdog own;
      return serve(std::move(*socket), options, own);
    });
    socket.reset();
    const Watchdog::Hook stop = watchdog.emplace("listening").on_end([&] { child.stop(); });
    tell_user(fmt::format("finished with {}, status {}", client, child.wait()));
  }
}

}  // namespace

ExitStatus run_server(const TwoHostOptions& options) {
  if (options.keep_listening) return keep_serving(options);
  Watchdog watchdog;
  check_fabric_options(options.fabric, options.config.endpoint);
  // runfabtests.sh gives both sides the same options. If no provider suits them, the client never calls, so
  // the server must end by itself.
  if (uses_fabtests_status())
    require_providers(options.fabric.narrow_to_one_card(requirement_of(options.config)));
  watchdog.set_phase("listening");
  std::optional<Listener> listener = listen(options);
  Socket socket = admit_client(*listener, options.token, options.fabric.timeout);
  listener.reset();
  watchdog.set_phase("set-up");
  return serve(std::move(socket), options, watchdog);
}

ExitStatus serve_locally(Socket socket, const TwoHostOptions& options) {
  Watchdog watchdog;
  return serve(std::move(socket), options, watchdog);
}

}  // namespace fabmark::bench
