#include <fmt/core.h>

#include <algorithm>

#include "cli/manual.hpp"

namespace fabmark::cli {
namespace {

/// The bash that completes the value of an option, or an argument.
std::string completer_for(const Manual::Option& option) {
  if (!option.values.empty()) return fmt::format("words='{}'", option.values);
  if (option.placeholder == "FOLDER") return "compopt -o dirnames";
  if (option.names == "[HOST]") return R"(mapfile -t COMPREPLY < <(compgen -A hostname -- "$word"))";
  return option.is_argument() || text_after(option.placeholder, "FILE") ? "compopt -o default" : ":";
}

}  // namespace

std::string bash_completion(const Manual& manual) {
  std::string function = manual.program;
  std::replace(function.begin(), function.end(), '-', '_');
  std::string names;
  std::string cases;
  std::string arguments = "words=$options";
  for (const Manual::Section& section : manual.sections) {
    for (const Manual::Option& option : section.options) {
      if (option.is_argument()) {
        arguments = completer_for(option);
        continue;
      }
      append_word(names, joined(option.spellings(), " "));
      if (option.placeholder.empty()) continue;
      cases += fmt::format("    {}) {} ;;\n", joined(option.spellings(), " | "), completer_for(option));
    }
  }
  return fmt::format(R"bash(# bash completion for {0}
_{1}() {{
  local word=$2 option=$3 words=
  local options='{2}'
  COMPREPLY=()
  # bash makes three words of --option=value.
  [[ $option != = ]] || option=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $word != -* ]] || option=-
  case $option in
    -) words=$options ;;
{3}    *) {4} ;;
  esac
  # In a list, only what follows the last comma is completed.
  local last=${{word##*,}}
  [[ -z $words ]] || mapfile -t COMPREPLY < <(compgen -W "$words" -P "${{word%"$last"}}" -- "$last")
}}
complete -F _{1} {0}
)bash",
                     manual.program, function, names, cases, arguments);
}

}  // namespace fabmark::cli
