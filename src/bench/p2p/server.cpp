#include "bench/p2p/server.hpp"

#include <algorithm>
#include <csignal>

#include "bench/p2p/child.hpp"
#include "bench/p2p/streams_trial.hpp"
#include "bootstrap/socket_bootstrap.hpp"

namespace fabmark::bench {
namespace {

using namespace std::chrono_literals;
using bootstrap::Listener;
using bootstrap::Socket;

/// Takes as long for a near miss as for a far one.
bool same_token(const std::string& given, const std::string& secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < secret.size(); ++i) {
    difference |= static_cast<unsigned char>(secret[i] ^ (i < given.size() ? given[i] : 0));
  }
  return difference == 0;
}

Listener listen(const TwoHostOptions& options) try {
  Listener listener(options.source, options.listen_port);
  tell_user(fmt::format("listening on {}", listener.address().text()));
  return listener;
} catch (const UsageError& error) {
  fail<UsageError>("{}. Choose another port with -B, or another address with -s", error.what());
}

/// Why a caller is not served, or nothing.
std::string refusal_of(const Hello& hello, const Socket& socket, const std::string& token) {
  if (hello.version != protocol_version) {
    return fmt::format(
        "the client speaks protocol version {} and the server version {}: use one fabmark release",
        hello.version, protocol_version);
  }
  if (!token.empty() && !same_token(hello.token, token))
    return "the client does not hold the server's FABMARK_TOKEN";
  return socket.hung_up() ? "it gave up waiting" : "";
}

/// The first caller that says a proper hello.
Socket next_client(Listener& listener, const TwoHostOptions& options) {
  while (true) {
    std::optional<Listener::Caller> caller = listener.next_caller(1s, options.fabric.timeout);
    if (!caller) continue;
    const std::optional<Hello> hello = bootstrap::from_bytes<Hello>(caller->hello.value_or(""));
    const std::string reason =
        hello ? refusal_of(*hello, caller->socket, options.token) : "it is no fabmark client";
    if (reason.empty()) return std::move(caller->socket);
    if (hello)
      fabric_error_of([&] {
        caller->socket.send(to_bytes(bootstrap::Failure{ErrorType::usage, reason}), 100ms);
      });
    tell_user(fmt::format("dropped {}: {}", caller->socket.peer_address().text(), reason));
  }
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

/// Serves a client whose hello has been read, unless it is the local one.
ExitStatus serve(Socket socket, const TwoHostOptions& options, Watchdog& watchdog) {
  bootstrap::SocketBootstrap bootstrap(std::move(socket), 1, options.fabric.timeout, options.local);
  bootstrap.start_heartbeat(watchdog);
  Session session(bootstrap, watchdog, options);
  const Control& control = session.control();
  try {
    if (!options.local) control.send(bootstrap::Agreed{});
    const auto proposal = control.receive<Proposal>();
    check_proposal(proposal, options);
    if (!options.fixed_timeout) bootstrap.set_timeout(proposal.timeout);
    control.send(bootstrap::Agreed{});
    session.open(proposal.config,
                 options.local ? options.max_memory : options.max_memory.value_or(available_memory() / 2));
    if (!options.local) {
      tell_user(fmt::format("serving {} on {}, from {} to {}", bootstrap.name(0),
                            session.channel().endpoint().provider().name(), session.peer_ip(),
                            session.own_ip()));
    }
    Pairs alone;
    const Bye bye = serve_streams(session, alone, watchdog);
    bootstrap.allow_leaving();
    session.close(bye);
    if (bye.wrong_data && !options.local) tell_user("wrong data arrived: see the client's results");
    return bye.wrong_data ? ExitStatus::check_failed : ExitStatus::success;
  } catch (const std::exception& error) {
    bootstrap.abort(error);
  }
}

/// So that a mistyped -p is found now, and not by the first client.
ExitStatus check_fabric_options(const FabricOptions& fabric, transport::EndpointType given) {
  transport::Requirement need = fabric.narrow_to_one_card({});
  for (const transport::EndpointType type : all_of_enum<transport::EndpointType>()) {
    need.type = type;
    if (!find_providers(need).empty()) return ExitStatus::success;
  }
  need.type = given;
  throw Unsupported(explain_no_provider(need));
}

/// Each client gets a new process, so that nothing of one run, not a byte, a leak or a crash, reaches the
/// next. This one never starts libfabric, which some providers would not survive a fork of.
ExitStatus keep_serving(const TwoHostOptions& options) {
  if (ChildProcess([&] { return check_fabric_options(options.fabric, options.config.endpoint); }).wait() !=
      0) {
    return ExitStatus::bad_usage;
  }
  std::optional<Watchdog> watchdog(std::in_place, "listening");
  std::optional<Listener> listener = listen(options);
  while (true) {
    std::optional<Socket> socket = next_client(*listener, options);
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
  // runfabtests.sh gives both sides the same options, and the client that they do not suit never calls.
  if (uses_fabtests_status())
    require_providers(options.fabric.narrow_to_one_card(requirement_of(options.config)));
  watchdog.set_phase("listening");
  std::optional<Listener> listener = listen(options);
  Socket socket = next_client(*listener, options);
  listener.reset();
  watchdog.set_phase("set-up");
  return serve(std::move(socket), options, watchdog);
}

ExitStatus serve_locally(Socket socket, const TwoHostOptions& options) {
  Watchdog watchdog;
  return serve(std::move(socket), options, watchdog);
}

}  // namespace fabmark::bench
