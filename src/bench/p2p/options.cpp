#include "bench/p2p/options.hpp"

#include <algorithm>
#include <cstdlib>

#include "bench/harness/launch.hpp"
#include "bench/p2p/loops/atomic_model.hpp"
#include "bench/p2p/loops/payload.hpp"
#include "bench/p2p/stream_cores.hpp"
#include "cli/main.hpp"
#include "util/sizes.hpp"

namespace fabmark::bench {
namespace {

std::string sizes_text(const std::vector<std::uint64_t>& sizes) {
  std::string text;
  std::uint64_t digest = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (i < 20) append_item(text, ",", format_bytes(sizes[i]));
    digest = scramble(digest + sizes[i]);
  }
  return sizes.size() <= 20 ? text
                            : fmt::format("{},... ({} sizes, digest {:x})", text, sizes.size(), digest);
}

std::vector<bootstrap::OptionValue> values_of(const TwoHostOptions& options) {
  const RunConfig& config = options.config;
  const AtomicChoice& atomics = options.atomics;
  const bool atomic = config.benchmark == Benchmark::atomic;
  const auto flag = [](bool on) { return on ? "on" : "off"; };
  const auto count = [](std::optional<std::uint64_t> n) { return n ? std::to_string(*n) : "unset"; };
  const auto word = [](auto value) { return std::string(name_of(value)); };
  const auto choice = [&](const auto& value) { return value ? word(*value) : "all"; };
  std::vector<bootstrap::OptionValue> values{
      {"-S", sizes_text(options.sweep.sizes)},
      {"-e", word(config.endpoint)},
      {"-W", count(config.window)},
      {"-j", count(config.inject)},
      {"-U", flag(config.delivery_complete)},
      {"-t", word(config.completion)},
      {"-c", word(config.wait)},
      {"--memory", word(config.memory)},
      {"--burst", count(config.burst)},
      {"--tagged", flag(config.tagged)},
      {"--bidirectional", flag(config.bidirectional)},
      {"--pattern", atomic ? choice(atomics.pattern) : word(config.pattern)},
      {"-o", atomic ? choice(atomics.op) : word(config.rma_op)},
      {"-z", choice(atomics.type)},
      {"--form", choice(atomics.form)},
      {"--streams", config.streams == 0 ? "one for each card" : count(config.streams)},
      {"--rate", config.rate == 0 ? "unset" : count(config.rate)},
  };
  append_values(options.sweep.timing, values);
  return values;
}

void add_listening_options(CommandLine& command_line, TwoHostOptions& options) {
  command_line.text("-s,--source", "ADDR", options.source, "This side's own address");
  command_line.whole("-B,--listen-port", options.listen_port, 0, 65535,
                     "The port to listen on (default 9228; 0 is any free one)");
  command_line.value("--port", "N", "The port, for either side", [&options](std::string_view given) {
    options.listen_port = options.server_port = static_cast<std::uint16_t>(parse_whole(given, 1, 65535));
  });
  command_line.flag("--no-token", options.no_token,
                    "Keep serving other hosts although FABMARK_TOKEN is not set");
  command_line.bytes("--max-memory", options.max_memory,
                     "Limit for the buffers and the provider (a server's default: half of what is free)");
  command_line.value("--pin-core", "LIST", "Run only on these cores, such as 0 or 0,2-4",
                     [](std::string_view given) { bind_thread(parse_cores(given)); });
}

void add_connection_options(CommandLine& command_line, TwoHostOptions& options) {
  command_line.section("Connection");
  command_line.text("HOST", "", options.host, "The server to run against. Without it, be the server");
  command_line.flag("--local", options.local, "Run both sides here, on two cores, over loopback only");
  command_line.flag("--pairs", options.pairs,
                    "Under mpirun or srun: run the first half of the ranks against the second");
  command_line.whole("-P,--server-port", options.server_port, 1, 65535, "The server's port (default 9228)");
  add_listening_options(command_line, options);
  command_line.flag("--keep-listening", options.keep_listening, "Serve one client after another");
}

void add_load_options(CommandLine& command_line, TwoHostOptions& options) {
  RunConfig& config = options.config;
  command_line.section("Load");
  command_line.whole("-n,--streams", config.streams, 1, max_streams,
                     "Endpoints and threads on each side (default: one for each card of -d)");
  command_line.flag("--per-stream", options.per_stream, "List each stream's rate");
  command_line.value("--rate", "BITS", "Offer this many bit/s in all, such as 200M or 2.5G",
                     [&config](std::string_view given) { config.rate = parse_bit_rate(given); });
}

void read_token(TwoHostOptions& options) {
  const char* token = std::getenv("FABMARK_TOKEN");
  if (token == nullptr) return;
  if (trim(token).empty()) fail<UsageError>("FABMARK_TOKEN is set but empty: give it the token, or unset it");
  options.token = token;
}

void add_transfer_options(CommandLine& command_line, RunConfig& config) {
  command_line.value(
      "-e,--endpoint", config.sends_messages() ? "msg|rdm|dgram" : "msg|rdm", "Endpoint type (default rdm)",
      [&config](std::string_view given) { config.endpoint = parse_name<transport::EndpointType>(given); });
  command_line.whole("-W,--window", config.window, 1, max_window, "Transfers in a window (default 64)");
  command_line.bytes("-j,--inject", config.inject, "Inject up to this size (default: the provider's limit)");
  command_line.flag("-U,--delivery-complete", config.delivery_complete,
                    "Complete each transfer only once it is delivered; never inject");
  command_line.choice<Completion>("-t,--completion", config.completion,
                                  "What counts completions (default queue)");
  command_line.value("-c,--wait", joined_names<Wait>("|"),
                     "Spin (default), sleep, yield the core, or sleep on a descriptor",
                     [&config](std::string_view given) {
                       if (given == "waitset") fail<UsageError>("libfabric 2 deprecates wait sets: use fd");
                       config.wait = parse_name<Wait>(given);
                     });
}

void check_roles(const CommandLine& command_line, const TwoHostOptions& options) {
  const bool server = options.is_server();
  if (options.pairs && (options.local || command_line.given("HOST")))
    fail<UsageError>("--pairs takes its peers from the launcher: drop HOST or --local");
  if (command_line.given("HOST") && options.host.empty()) fail<UsageError>("HOST is empty");
  if (options.local && !options.host.empty())
    fail<UsageError>("give either --local or the host '{}'", options.host);
  if (options.keep_listening && !server)
    fail<UsageError>("--keep-listening is for a server: drop HOST, --local or --pairs");
  const std::string& source = options.source;
  if (options.local && !source.empty() && !is_loopback(source) && source != "localhost") {
    fail<UsageError>("-s: --local uses loopback only, not '{}'", source);
  }
  if (options.pairs && launcher_rank() == 0)
    command_line.warn_unused({"-s", "-B", "-P", "--port"},
                             "--pairs has no control connection; -d chooses the interface");
  if (server && launched_processes().second > 1 && launcher_rank() == 0) {
    tell_user(fmt::format(
        "this rank is a server, and waits for a client. To run the {} ranks against each other, add --pairs",
        launched_processes().second));
  }
  // These are harmless where scripts give both sides the same options, but could be a mistake.
  if (server && (options.output.csv || options.output.json)) {
    tell_user("a server writes no results: give --csv and --json to the client");
  }
  if (server && command_line.given("-P") && !command_line.given("-B")) {
    tell_user("-P is for the client: a server listens on the port of -B");
  }
  if (!options.host.empty() && command_line.given("-B") && !command_line.given("-P")) {
    tell_user("-B is for the server: a client calls the port of -P");
  }
}

}  // namespace

void add_options(CommandLine& command_line, TwoHostOptions& options) {
  add_connection_options(command_line, options);
  add_load_options(command_line, options);
  add_options(command_line, options.sweep, options.default_sizes);
  add_options(command_line, options.fabric);
  add_transfer_options(command_line, options.config);
  if (options.config.sends_messages()) add_options(command_line, options.device);
  add_options(command_line, options.output);
  if (options.config.benchmark == Benchmark::pingpong) command_line.hide({"--window"});
}

void add_pattern_option(CommandLine& command_line, const std::vector<Pattern>& choices,
                        const std::string& help, const std::function<void(Pattern)>& choose) {
  const std::string names = joined(choices, "|", name_of<Pattern>);
  command_line.value("--pattern", names, help, [=](std::string_view given) {
    const auto found =
        std::find_if(choices.begin(), choices.end(), [&](Pattern p) { return name_of(p) == given; });
    if (found == choices.end()) fail<UsageError>("'{}' is not one of {}", given, names);
    choose(*found);
  });
}

void finish_options(const CommandLine& command_line, TwoHostOptions& options) {
  check_roles(command_line, options);
  const std::vector<std::uint64_t>& sizes = options.sweep.sizes;
  options.config.largest = *std::max_element(sizes.begin(), sizes.end());
  options.config.memory = options.device.memory;
  options.stops_at_limit = !command_line.given("-S") || sizes == parse_sizes("all");
  options.fixed_duration = command_line.given("--duration");
  options.fixed_timeout = command_line.given("--timeout");
  options.fixed_wait = command_line.given("-c");
  read_token(options);
  if (options.config.benchmark == Benchmark::atomic) {
    options.config.largest =
        std::max<std::uint64_t>(options.config.largest, size_of(transport::AtomicType::long_double_complex));
  }
  if (!command_line.given("--streams") && options.fabric.names_several_cards()) options.config.streams = 0;

  options.values = values_of(options);
  for (const bootstrap::OptionValue& value : options.values) {
    if (command_line.given(value.name)) options.given_values.push_back(value);
  }
  // A server's options are only restrictions: the client sends the whole config.
  if (options.is_server()) return;
  validate(options.config);
  validate(options.device);
  if (options.config.pattern == Pattern::poll && std::find(sizes.begin(), sizes.end(), 0) != sizes.end()) {
    fail<UsageError>("-S: --pattern poll needs at least 1 byte, for its marker");
  }
}

void add_server_options(CommandLine& command_line, TwoHostOptions& options) {
  command_line.section("Connection");
  add_listening_options(command_line, options);
  add_options(command_line, options.fabric);
  command_line.section("GPU");
  command_line.whole("--device", options.device.ordinal, 0, 1023,
                     "The GPU for clients with --memory cuda (default 0)");
}

void finish_server_options(const CommandLine& command_line, TwoHostOptions& options) {
  options.serves_all = options.keep_listening = true;
  options.fixed_timeout = command_line.given("--timeout");
  read_token(options);
}

}  // namespace fabmark::bench
