#include "bench/p2p/fabtests_options.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace fabmark::bench {
namespace {

/// One of FabtestsChoices: its option, its key in a row's settings, and its value.
struct FabtestsValue {
  std::string option;
  std::string_view key;
  std::string value;
};

std::vector<FabtestsValue> fabtests_values(const FabtestsChoices& chosen) {
  const transport::Hints& hints = chosen.hints;
  const auto on = [](bool set) { return set ? "on" : "off"; };
  const auto word = [](auto value) { return std::string(name_of(value)); };
  return {{"--data-progress", "data_progress", word(hints.data_progress)},
          {"--control-progress", "control_progress", word(hints.control_progress)},
          {"--threading", "threading", word(hints.threading)},
          {"-F", "address_format", word(hints.address_format)},
          {"-M", "no_mr_local", on(hints.no_mr_local)},
          {"--no-rx-cq-data", "no_rx_cq_data", on(hints.no_rx_cq_data)},
          {"--max-msg-size", "max_msg_size", std::to_string(hints.max_msg_size)},
          {"--use-fi-more", "fi_more", on(chosen.fi_more)},
          {"-r", "no_prepost", on(chosen.late_receives)},
          {"-K", "fork", on(chosen.forks)},
          {"-H", "hmem", on(chosen.hmem)}};
}

struct RefusedOption {
  const char* name;
  bool takes_value;
  const char* reason;
};

constexpr std::array refused_options{
    RefusedOption{"-a", true,
                  "each side's address vector holds one peer and is not shared, so it has no name"},
    RefusedOption{"-C", true, "a server has one client at a time: see --keep-listening and --streams"},
    RefusedOption{"-O", true,
                  "the control connection goes to HOST, and a server listens on -s: give that address there, "
                  "and name the interface for the data with -d"},
    RefusedOption{"-Q", false, "the event queue only makes the connection, so it is bound to the endpoint"},
    RefusedOption{"-R", false, "device memory is registered by its address, and not as a dma-buf"},
    RefusedOption{"--debug-assert", false, "a run never waits for a debugger: start it under one"},
    RefusedOption{"--expect-error", true,
                  "the exit status is no libfabric error number: test the status itself"},
};

void add_refused_options(CommandLine& command_line) {
  for (const RefusedOption& option : refused_options) {
    if (option.takes_value) {
      command_line.value(option.name, "", "", [](std::string_view /*given*/) {});
    } else {
      command_line.flag(option.name, "");
    }
    command_line.hide({option.name});
  }
}

/// Other spellings of fabmark's own options.
void add_fabtests_aliases(CommandLine& command_line, TwoHostOptions& options) {
  command_line.value("-D,--device-interface", "", "", [&options](std::string_view given) {
    if (given != "cuda") fail<UsageError>("'{}' is not supported: the only device memory is cuda", given);
    options.device.memory = compute::Memory::cuda;
  });
  command_line.value("-i,--device-id", "", "", [&options](std::string_view given) {
    options.device.ordinal = static_cast<int>(parse_whole(given, 0, 1023));
  });
  command_line.seconds("-T,--receive-timeout", options.fabric.timeout, "");
  if (options.config.sends_messages()) {
    command_line.value("-o,--operation", "", "", [&options](std::string_view given) {
      if (given != "msg" && given != "tagged")
        fail<UsageError>("'{}' is not msg or tagged. For writes, reads and CQ data, use fabmark-rma", given);
      options.config.tagged = given == "tagged";
    });
    command_line.hide({"--operation"});
  }
  command_line.hide({"--device-interface", "--device-id", "--receive-timeout"});
}

/// fabtests ends as "not run" unless the provider takes a prefix. Without its status, -k stops no run.
void apply_prefix_option(const CommandLine& command_line, transport::Hints& hints) {
  hints.prefix = command_line.given("-k") && uses_fabtests_status();
  if (!hints.prefix) command_line.warn_unused({"-k"}, "a prefix is used wherever datagrams need one");
}

}  // namespace

void add_fabtests_options(CommandLine& command_line, TwoHostOptions& options) {
  FabtestsChoices& chosen = options.config.fabtests;
  transport::Hints& hints = chosen.hints;
  command_line.section("From fabtests (migrating.md lists the others)");
  command_line.choice<transport::ProgressModel>("--data-progress", hints.data_progress,
                                                "Who moves data (default manual)");
  command_line.choice<transport::ProgressModel>("--control-progress", hints.control_progress,
                                                "Who makes connections (default any)");
  command_line.choice<transport::Threading>("--threading", hints.threading,
                                            "libfabric's threading model (default domain)");
  command_line.flag("--use-fi-more", chosen.fi_more,
                    "Post all but the last of a window or burst with FI_MORE");
  command_line.flag("--fabtests-status", "Exit with 61, and not 2, if the provider lacks something");

  command_line.value("--max-msg-size", "", "",
                     [&hints](std::string_view given) { hints.max_msg_size = parse_bytes(given); });
  command_line.flag("--no-rx-cq-data", hints.no_rx_cq_data, "");
  command_line.choice<transport::AddressFormat>("-F,--address-format", hints.address_format, "");
  command_line.value("-M,--disable-mode", "", "", [&hints](std::string_view given) {
    if (given != "mr_local")
      fail<UsageError>("'{}' is not mr_local, the one mode that can be disabled", given);
    hints.no_mr_local = true;
  });
  command_line.flag("-r,--no-prepost", chosen.late_receives, "");
  command_line.flag("-K,--fork", chosen.forks, "");
  command_line.flag("-H,--hmem", chosen.hmem, "");
  command_line.flag("-k,--prefix", "");
  // These always hold: buffers start on a page, and control has a connection of its own.
  command_line.flag("-l,--align", "");
  command_line.flag("-b,-E,--out-of-band", "");
  command_line.hide({"--max-msg-size", "--no-rx-cq-data", "--address-format", "--disable-mode",
                     "--no-prepost", "--fork", "--hmem", "--prefix", "--align", "--out-of-band"});
  add_fabtests_aliases(command_line, options);
  add_refused_options(command_line);
}

void finish_fabtests_options(const CommandLine& command_line, TwoHostOptions& options) {
  for (const RefusedOption& option : refused_options) {
    if (command_line.given(option.name))
      fail<UsageError>("{} is not supported: {}", option.name, option.reason);
  }
  // Through the environment, it also holds in the processes that this one starts.
  if (command_line.given("--fabtests-status")) setenv(fabtests_status_variable, "1", 1);
  RunConfig& config = options.config;
  apply_prefix_option(command_line, config.fabtests.hints);
  if (config.benchmark == Benchmark::pingpong)
    command_line.warn_unused({"-W"}, "a ping-pong has --burst instead");
  options.fixed_timeout = options.fixed_timeout || command_line.given("-T");

  if (command_line.given("-D")) options.given_values.push_back({"--memory", "cuda"});
  if (config.sends_messages() && command_line.given("-o"))
    options.given_values.push_back({"--tagged", config.tagged ? "on" : "off"});
  for (const FabtestsValue& each : fabtests_values(config.fabtests)) {
    options.values.push_back({each.option, each.value});
    if (command_line.given(each.option)) options.given_values.push_back(options.values.back());
  }
}

std::string fabtests_settings(const Channel& channel) {
  FabtestsChoices chosen = channel.config().fabtests;
  // Where these two reach no provider, they change nothing that is measured.
  if (!channel.endpoint().took_max_msg_size()) chosen.hints.max_msg_size = 0;
  if (!channel.config().is_rma(RmaOp::writedata)) chosen.hints.no_rx_cq_data = false;
  const std::vector<FabtestsValue> values = fabtests_values(chosen);
  const std::vector<FabtestsValue> defaults = fabtests_values({});
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].value != defaults[i].value) text += fmt::format(" {}={}", values[i].key, values[i].value);
  }
  return text;
}

}  // namespace fabmark::bench
