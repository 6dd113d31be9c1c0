#include "bench/p2p/main.hpp"

#include <unistd.h>
#include <algorithm>

#include <csignal>
#include <filesystem>
#include <memory>

#include "bench/harness/launch.hpp"
#include "bench/p2p/child.hpp"
#include "bench/p2p/client.hpp"
#include "bench/p2p/fabtests_options.hpp"
#include "bench/p2p/server.hpp"
#include "cli/main.hpp"
#include "topo/placement.hpp"

namespace fabmark::bench {
namespace {

/// The sides take the last two cores, since the first ones take most interrupts.
void bind_side(const std::vector<cpu_set_t>& cores, Side side) {
  if (cores.size() >= 2) sched_setaffinity(0, sizeof cores[0], &cores.end()[side == Side::client ? -2 : -1]);
}

/// Both ends of a loopback connection. Nothing is left listening.
std::pair<std::optional<bootstrap::Socket>, std::optional<bootstrap::Socket>> loopback_pair(
    const TwoHostOptions& options) {
  bootstrap::Listener listener(options.source.empty() ? "127.0.0.1" : options.source, 0);
  bootstrap::Socket client =
      bootstrap::Socket::connect(listener.address().ip, listener.address().port, options.fabric.timeout);
  while (std::optional<bootstrap::Socket> server = listener.accept(options.fabric.timeout)) {
    if (server->peer_address() == client.own_address()) return {std::move(client), std::move(server)};
  }
  throw FabricError("cannot connect over loopback");
}

ExitStatus run_both_sides(const CommandLine& command_line, TwoHostOptions& options) {
  std::vector<cpu_set_t> cores = topo::usable_cores();
  if (cores.size() < 2 && !options.fixed_wait) options.config.wait = Wait::yield;
  if (options.config.streams != 1) cores.clear();  // the session gives each stream a core
  auto ends = loopback_pair(options);
  ChildProcess server([&] {
    // Ctrl-Z stops both sides. A signal that ends the run is for the client, which then ends this side:
    // otherwise the two would race to blame each other.
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
    ends.first.reset();
    bind_side(cores, Side::server);
    return serve_locally(std::move(*ends.second), options);
  });
  ends.second.reset();
  bind_side(cores, Side::client);

  Watchdog watchdog;
  const Watchdog::Hook stop = watchdog.on_end([&] { server.stop(); });
  Reporter reporter(options.output, watchdog);
  return run_client(std::move(*ends.first), command_line, options, watchdog, reporter);
}

ExitStatus run_against_host(const CommandLine& command_line, const TwoHostOptions& options) {
  Watchdog watchdog;
  Reporter reporter(options.output, watchdog);
  // A request that this side cannot meet should not have to wait for a server.
  require_providers(options.fabric.narrow_to_one_card(requirement_of(options.config)));
  if (options.config.memory != compute::Memory::host) open_device(options.device, 0);

  watchdog.set_phase("connecting");
  std::optional<bootstrap::Socket> socket;
  try {
    socket =
        bootstrap::Socket::connect(options.host, options.server_port, options.fabric.timeout, options.source);
  } catch (const FabricError& error) {
    fail<FabricError>("{}. Start {} there, and check -P and the firewall", error.what(),
                      command_line.program());
  }
  watchdog.set_phase("set-up");
  return run_client(std::move(*socket), command_line, options, watchdog, reporter);
}

}  // namespace

ExitStatus exec_pairs(const CommandLine& /*command_line*/, const TwoHostOptions& /*options*/, char** argv) {
  const std::filesystem::path own = std::filesystem::read_symlink("/proc/self/exe");
  const std::string twin = own.parent_path().parent_path() / "libexec/fabmark/pairs" / own.filename();
  execv(twin.c_str(), argv);
  fail<UsageError>("--pairs needs a fabmark that was built with MPI: cannot run {}: {}", twin, errno_text());
}

int run_two_hosts(int argc, char** argv, const std::function<void(CommandLine&, TwoHostOptions&)>& configure,
                  decltype(&run_pairs) with_pairs) {
  std::vector<std::string> words = translate_fabtests_words({argv, argv + argc});
  std::vector<char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  return cli::run_program(static_cast<int>(words.size()), arguments.data(), [&](CommandLine& command_line) {
    TwoHostOptions options;
    command_line.section("Pattern");
    configure(command_line, options);
    add_options(command_line, options);
    add_fabtests_options(command_line, options);
    const auto parse = [&] {
      command_line.parse();
      finish_options(command_line, options);
      finish_fabtests_options(command_line, options);
    };
    if (!parse_on_every_rank(parse)) return ExitStatus::success;

    if (options.pairs) return with_pairs(command_line, options, argv);
    if (options.local) return run_both_sides(command_line, options);
    return options.host.empty() ? run_server(options) : run_against_host(command_line, options);
  });
}

}  // namespace fabmark::bench
