#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/harness/options.hpp"
#include "bench/p2p/loops/config.hpp"
#include "bench/p2p/protocol.hpp"
#include "compute/device/device.hpp"

namespace fabmark::bench {

/// Which atomics to run. An empty field means all.
struct AtomicChoice {
  std::optional<transport::AtomicForm> form;
  std::optional<transport::AtomicOp> op;
  std::optional<transport::AtomicType> type;
  std::optional<Pattern> pattern;
};

struct TwoHostOptions {
  static constexpr std::uint16_t default_port = 9228;

  RunConfig config;
  AtomicChoice atomics;
  SweepOptions sweep;
  FabricOptions fabric;
  compute::DeviceOptions device;
  OutputOptions output;
  const char* default_sizes = "8:1M";

  std::string host;  ///< empty for a server
  std::string source;
  std::uint16_t listen_port = default_port;
  std::uint16_t server_port = default_port;
  bool local = false;
  bool keep_listening = false;
  std::optional<std::uint64_t> max_memory;
  std::string token;  ///< empty if FABMARK_TOKEN is not set
  bool no_token = false;
  bool pairs = false;
  bool per_stream = false;
  bool serves_all = false;  ///< clients of all four programs

  /// True unless -S lists sizes. A size beyond the endpoint's limit then ends the sweep, and is no error.
  bool stops_at_limit = true;
  bool fixed_duration = false;
  bool fixed_timeout = false;
  bool fixed_wait = false;

  /// The options that both sides must agree on, and those of them that were on the command line.
  std::vector<bootstrap::OptionValue> values;
  std::vector<bootstrap::OptionValue> given_values;

  /// False under --local and --pairs, which run both sides.
  bool is_server() const { return host.empty() && !local && !pairs; }
};

/// The options that all four programs share.
void add_options(CommandLine& command_line, TwoHostOptions& options);

/// --pattern, limited to `choices`.
void add_pattern_option(CommandLine& command_line, const std::vector<Pattern>& choices,
                        const std::string& help, const std::function<void(Pattern)>& choose);

/// Completes and checks the options once the command line is parsed.
void finish_options(const CommandLine& command_line, TwoHostOptions& options);

/// The same two for fabmark-server, which takes everything about a run from its clients.
void add_server_options(CommandLine& command_line, TwoHostOptions& options);
void finish_server_options(const CommandLine& command_line, TwoHostOptions& options);

}  // namespace fabmark::bench
