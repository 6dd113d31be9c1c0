#include "cli/commands.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/main.hpp"

namespace fabmark::cli {
namespace {

Manual manual_of(const std::vector<Command>& commands) {
  Manual manual{
      .program = "fabmark",
      .synopsis = "COMMAND [ARGUMENT...]",
      .summary =
          "Benchmarks for communication over libfabric. 'fabmark COMMAND' runs the program fabmark-COMMAND.",
      .examples = {"fabmark pingpong --local -S 8:64", "mpirun -np 2 fabmark allreduce -S 1M",
                   "fabmark help bandwidth"}};
  for (const Command& command : commands) {
    manual.add(command.group,
               {command.name, "", command.built ? command.summary : "Not built: it needs MPI"});
  }
  manual.add("Help", {"help", "COMMAND", "Print the options of a command"});
  manual.add("Help", {"-h,--help", "", "Print this help and exit"});
  manual.add("Help", {"--version", "", "Print the version and exit"});
  return manual;
}

/// After the command's name, it loads that program's own completion and passes on to it.
std::string completion_of(const Words& names) {
  return fmt::format(R"bash(# bash completion for fabmark
_fabmark() {{
  local names='{}' name=${{COMP_WORDS[1]}}
  COMPREPLY=()
  if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && $name == help ]]; then
    ((COMP_CWORD == 2)) || names+=' help --help --version'
    mapfile -t COMPREPLY < <(compgen -W "$names" -- "$2")
  elif [[ " $names " == *" $name "* ]]; then
    local function=_fabmark_${{name//-/_}}
    declare -F "$function" >/dev/null || eval "$("${{1/#\~/$HOME}}" "$name" --print-bash-completion 2>/dev/null)"
    ! declare -F "$function" >/dev/null || "$function" "$@"
  fi
}}
complete -F _fabmark fabmark
)bash",
                     joined(names, " "));
}

}  // namespace

int run_command(int argc, char** argv, const std::vector<Command>& commands) {
  return run_program(argc, argv, [&](const CommandLine& command_line) -> ExitStatus {
    std::vector<std::string> words(command_line.arguments().begin() + 1, command_line.arguments().end());
    if (words.size() > 1 && words[0] == "help") words = {words[1], "--help"};
    const std::string name = words.empty() ? "help" : words[0];
    Words names;
    for (const Command& command : commands) names.emplace_back(command.name);
    if (name == "help" || name == "--help" || name == "-h") throw HelpRequest{help_text(manual_of(commands))};
    if (name == "--version") throw HelpRequest{"fabmark " FABMARK_VERSION "\n"};
    if (name == "--print-manual-page") throw HelpRequest{manual_page(manual_of(commands))};
    if (name == "--print-bash-completion") throw HelpRequest{completion_of(names)};
    if (name.starts_with('-'))
      fail<UsageError>("unknown option '{}': a command comes first (see --help)", name);

    const auto command = std::ranges::find(commands, name, &Command::name);
    if (command == commands.end())
      fail<UsageError>("unknown command '{}'{} (see --help)", name, suggestion(name, names));
    if (!command->built) fail<UsageError>("'{}' needs MPI, and this fabmark was built without it", name);
    // Not from PATH, which mpirun may not pass on, and which may hold another version.
    words[0] = std::filesystem::read_symlink("/proc/self/exe").replace_filename("fabmark-" + name);
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    execv(arguments[0], arguments.data());
    fail<UsageError>("cannot run '{}': {}", words[0], errno_text());
  });
}

}  // namespace fabmark::cli
