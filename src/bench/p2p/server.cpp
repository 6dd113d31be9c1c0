#include "bench/p2p/server.hpp"

#include <poll.h>

#include <algorithm>
#include <list>

#include "bench/p2p/child.hpp"
#include "bench/p2p/client.hpp"
#include "bench/p2p/loops/atomic_model.hpp"
#include "bench/p2p/session.hpp"
#include "cli/main.hpp"

namespace fabmark::bench {
namespace {

using namespace std::chrono_literals;

/// Takes as long for a near miss as for a far one.
bool same_token(const std::string& given, const std::string& secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < secret.size(); ++i) {
    difference |= static_cast<unsigned char>(secret[i] ^ (i < given.size() ? given[i] : 0));
  }
  return difference == 0;
}

/// Lets in the first caller that says a proper hello. No other caller can hold it up.
class Doorman {
 public:
  explicit Doorman(const TwoHostOptions& options) : options_(options), listener_(listen(options)) {
    tell_user(fmt::format("listening on {}", listener_.address().text()));
  }

  bootstrap::Socket next_client() {
    while (true) {
      std::vector<pollfd> events{{listener_.fd(), POLLIN, 0}};
      for (const Caller& caller : callers_) events.push_back({caller.socket.fd(), POLLIN, 0});
      ::poll(events.data(), events.size(), callers_.empty() ? -1 : 100);

      if (std::optional<bootstrap::Socket> socket = listener_.accept()) {
        if (callers_.size() == most_callers) callers_.pop_front();
        callers_.push_back({std::move(*socket), Clock::now() + options_.fabric.timeout});
      }
      for (auto caller = callers_.begin(); caller != callers_.end();) {
        const Verdict verdict = hear(*caller);
        if (verdict == Verdict::admit) {
          bootstrap::Socket socket = std::move(caller->socket);
          callers_.erase(caller);
          return socket;
        }
        caller = verdict == Verdict::drop ? callers_.erase(caller) : std::next(caller);
      }
    }
  }

 private:
  static constexpr std::size_t most_callers = 128;

  enum class Verdict { wait, admit, drop };

  struct Caller {
    bootstrap::Socket socket;
    Clock::time_point limit;
  };

  static bootstrap::Listener listen(const TwoHostOptions& options) try {
    return {options.source, options.listen_port};
  } catch (const UsageError& error) {
    fail<UsageError>("{}. Choose another port with -B, or another address with -s", error.what());
  }

  std::string objection_to(const Hello& hello) const {
    if (hello.version != protocol_version) {
      return fmt::format(
          "the client speaks protocol version {} and the server version {}: use one fabmark release",
          hello.version, protocol_version);
    }
    const bool trusted = options_.token.empty() || same_token(hello.token, options_.token);
    return trusted ? "" : "the client does not hold the server's FABMARK_TOKEN";
  }

  Verdict hear(Caller& caller) const {
    std::string reason = "it is no fabmark client";
    try {
      const std::optional<std::string> bytes = caller.socket.poll();
      if (!bytes && Clock::now() < caller.limit) return Verdict::wait;
      const std::optional<ControlMessage> message = decode(bytes.value_or(""));
      if (const Hello* hello = message ? std::get_if<Hello>(&*message) : nullptr) {
        reason = objection_to(*hello);
        if (reason.empty() && !caller.socket.hung_up()) return Verdict::admit;
        if (reason.empty()) reason = "it gave up waiting";
        caller.socket.send(encode(Failure{true, reason}), 100ms);
      }
    } catch (const FabricError&) {
      // It hung up or sent something else.
    }
    tell_user(fmt::format("dropped {}: {}", caller.socket.peer_address().text(), reason));
    return Verdict::drop;
  }

  const TwoHostOptions& options_;
  bootstrap::Listener listener_;
  std::list<Caller> callers_;
};

void check_proposal(const Proposal& proposal, const TwoHostOptions& options) {
  if (proposal.config.benchmark != options.config.benchmark) {
    fail<UsageError>("the client is fabmark-{} and the server fabmark-{}", name_of(proposal.config.benchmark),
                     name_of(options.config.benchmark));
  }
  validate(proposal.config);
  for (const OptionValue& own : options.given_terms) {
    const auto theirs = std::find_if(proposal.terms.begin(), proposal.terms.end(),
                                     [&](const OptionValue& term) { return term.option == own.option; });
    if (theirs != proposal.terms.end() && theirs->value == own.value) continue;
    fail<UsageError>(
        "{} is {} on the server but {} on the client. A server needs no options: the client sends its plan",
        own.option, own.value, theirs == proposal.terms.end() ? "unknown" : theirs->value);
  }
}

void check_run(const Run& run, const RunConfig& config) {
  const RunPoint& point = run.point;
  const bool atomic = config.benchmark == Benchmark::atomic;
  const bool fits = point.bytes <= config.largest && (point.bytes > 0 || config.pattern != Pattern::poll);
  const bool whole = atomic ? point.bytes % size_of(point.atomic.type) == 0 : !point.one_at_a_time;
  if (!fits || !whole)
    fail<UsageError>("the client asked for size {}, which is outside its plan", point.bytes);
}

Bye obey(Control& control, const Session& session) {
  Loop& loop = session.loop();
  Histogram unused;
  while (true) {
    const ControlMessage message = control.receive_any([&] { loop.idle(); });
    if (const auto* bye = std::get_if<Bye>(&message)) return *bye;
    const auto run = Control::expect<Run>(message);
    check_run(run, session.channel().config());
    control.watchdog().set_phase(phase_of(run));
    const Totals totals = loop.run(run.point, run.batch, unused);
    control.send(Findings{totals.wrong, totals.early_markers});
  }
}

/// Serves a client whose hello has been heard, unless it is the local one.
ExitStatus serve(bootstrap::Socket socket, const TwoHostOptions& options, Watchdog& watchdog) {
  Control control(std::move(socket), watchdog, {Side::server, options.fabric.timeout, options.local});
  Session session(control, options);
  Bye bye;
  control.guard([&] {
    if (options.local) control.receive<Hello>();
    control.send(Agreed{});
    const auto proposal = control.receive<Proposal>();
    check_proposal(proposal, options);
    if (!options.fixed_timeout) control.set_timeout(proposal.timeout);
    control.send(Agreed{});
    session.meet(proposal.config,
                 options.local ? options.max_memory : options.max_memory.value_or(available_memory() / 2));
    if (!options.local) {
      tell_user(fmt::format("serving the {} on {}, from {} to {}", control.peer(),
                            session.channel().endpoint().provider().name(), session.peer_ip(),
                            session.own_ip()));
    }
    bye = obey(control, session);
    session.part(bye);
  });
  if (bye.wrong_data && !options.local) tell_user("wrong data arrived: see the client's results");
  return bye.wrong_data ? ExitStatus::check_failed : ExitStatus::success;
}

/// So that a mistyped -p is found now, and not by the first client.
ExitStatus check_fabric_options(const FabricOptions& fabric, transport::EndpointType given) {
  transport::Requirement need{.provider = fabric.provider, .fabric = fabric.fabric, .domain = fabric.domain};
  for (const transport::EndpointType type : all_of_enum<transport::EndpointType>()) {
    need.type = type;
    if (!find_providers(need).empty()) return ExitStatus::success;
  }
  need.type = given;
  throw UsageError(explain_no_provider(need));
}

/// Each client gets a new process, so that nothing of one run, not a byte, a leak or a crash, reaches the
/// next. This one never starts libfabric, which some providers would not survive a fork of.
ExitStatus keep_serving(const TwoHostOptions& options) {
  if (Child([&] { return check_fabric_options(options.fabric, options.config.endpoint); }).wait() != 0) {
    return ExitStatus::bad_usage;
  }
  std::optional<Watchdog> watchdog(std::in_place, "listening");
  std::optional<Doorman> doorman(std::in_place, options);
  while (true) {
    std::optional<bootstrap::Socket> socket = doorman->next_client();
    const std::string client = socket->peer_address().text();
    watchdog.reset();  // A signal stays pending for the next one.
    Child child([&] {
      doorman.reset();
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
  watchdog.set_phase("listening");
  bootstrap::Socket socket = Doorman(options).next_client();
  watchdog.set_phase("set-up");
  return serve(std::move(socket), options, watchdog);
}

ExitStatus serve_locally(bootstrap::Socket socket, const TwoHostOptions& options) {
  Watchdog watchdog;
  return serve(std::move(socket), options, watchdog);
}

}  // namespace fabmark::bench
