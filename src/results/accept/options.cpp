#include "results/accept/accept.hpp"

namespace fabmark::results {

AcceptOptions parse_accept_options(cli::CommandLine& command_line) {
  AcceptOptions options;
  std::vector<std::string> files;
  command_line.list("LIMITS.toml [RESULTS...]", files,
                    "The checks, and files or folders to judge in place of running their commands");
  command_line.section("Checks");
  command_line.repeated_value(
      "--set", "NAME=VALUE", "Give {{NAME}} in the limits file this value; may be repeated",
      [&](std::string_view given) {
        const std::size_t sign = given.find('=');
        if (sign == std::string_view::npos) fail<UsageError>("expected NAME=VALUE, not '{}'", given);
        options.variables[std::string(trim(given.substr(0, sign)))] = given.substr(sign + 1);
      });
  command_line.text("--out", "FOLDER", options.folder,
                    "Keep what the commands print here (default: a new temporary folder)");
  command_line.seconds("--timeout", options.timeout,
                       fmt::format("Longest time for a command whose check sets none (default {})",
                                   in_seconds(options.timeout)));
  command_line.section("Limits from a known good run");
  command_line.text(
      "--write-limits", "FILE", options.new_limits,
      "Write the checks with the worst figures as their limits, and give no verdicts. Without a .toml "
      "file, each kind of row in RESULTS gets a check");
  command_line.value("--margin", "PERCENT",
                     fmt::format("Loosen those limits by this much (default {:g})", options.margin_percent),
                     [&](std::string_view given) {
                       options.margin_percent =
                           parse_real(given.substr(0, given.size() - (given.ends_with('%') ? 1 : 0)), 0, 100);
                     });
  add_options(command_line, options.outputs);
  command_line.parse();

  recover_inputs(options.outputs, files);
  if (files.empty()) fail<UsageError>("give a limits file (see --help)");
  if (!options.new_limits || lower_case(files[0]).ends_with(".toml")) options.limits = files[0];
  options.results.assign(files.begin() + (options.limits ? 1 : 0), files.end());
  if (options.outputs.title.empty()) options.outputs.title = "Acceptance test";

  if (!options.results.empty())
    command_line.warn_unused({"--out", "--timeout"}, "no command runs when results are given");
  if (!options.limits) command_line.warn_unused({"--set"}, "there is no limits file");
  if (!options.new_limits) command_line.warn_unused({"--margin"}, "it is for --write-limits");
  if (options.new_limits)
    command_line.warn_unused({"--html", "--title", "--markdown", "--junit", "--json"},
                             "--write-limits gives no verdicts");
  return options;
}

}  // namespace fabmark::results
