#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include <filesystem>
#include <utility>

namespace fabmark {
namespace {

std::string shell_word(const std::string& word) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

struct CommandLine::Parsing {
  CLI::App app;
};

CommandLine::CommandLine(std::vector<std::string> arguments)
    : arguments_(std::move(arguments)),
      program_(std::filesystem::path(arguments_.at(0)).filename()),
      parsing_(std::make_unique<Parsing>()) {
  parsing_->app.name(program_);
  parsing_->app.set_version_flag("--version", "fabmark " FABMARK_VERSION, "Print the version and exit");
  parsing_->app.get_formatter()->column_width(32);
}

CommandLine::~CommandLine() = default;

void CommandLine::describe(const std::string& summary, const std::vector<std::string>& examples) {
  std::string footer = "Examples:";
  for (const std::string& example : examples) footer += "\n  " + example;
  parsing_->app.description(summary + "\n");
  parsing_->app.footer(footer);
}

void CommandLine::section(const std::string& title) { section_ = title; }

void CommandLine::flag(const std::string& names, bool& target, const std::string& help) {
  parsing_->app.add_flag(names, target, help)->group(section_);
}

void CommandLine::value(const std::string& names, const std::string& placeholder, const std::string& help,
                        Parser parser) {
  const auto parse_named = [names, parser = std::move(parser)](const std::string& given) {
    try {
      parser(given);
    } catch (const UsageError& error) {
      fail<UsageError>("{}: {}", names, error.what());
    }
  };
  CLI::Option* option = parsing_->app.add_option_function<std::string>(names, parse_named, help);
  option->type_name(placeholder)->group(section_);
  // Wrapper scripts override their own defaults by repeating an option, as getopt allows.
  if (names.starts_with('-')) option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void CommandLine::optional_value(const std::string& name, const std::string& placeholder,
                                 const std::string& help, Parser parser) {
  value(name, "[" + placeholder + "]", help, std::move(parser));
  parsing_->app.get_option(name)->expected(0, 1);
}

void CommandLine::list(const std::string& name, std::vector<std::string>& target, const std::string& help) {
  parsing_->app.add_option(name, target, help)->type_name("");
}

void CommandLine::parse() {
  std::vector<std::string> reversed(arguments_.rbegin(), arguments_.rend() - 1);
  try {
    parsing_->app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    throw HelpRequest{parsing_->app.help()};
  } catch (const CLI::CallForVersion& version) {
    throw HelpRequest{std::string(version.what()) + "\n"};
  } catch (const CLI::ParseError& error) {
    fail<UsageError>("{} (see --help)", error.what());
  }
}

bool CommandLine::given(const std::string& name) const {
  const CLI::Option* option = parsing_->app.get_option_no_throw(name);
  return option != nullptr && option->count() > 0;
}

std::string CommandLine::quoted() const {
  std::string command = shell_word(program_);
  for (std::size_t i = 1; i < arguments_.size(); ++i) command += " " + shell_word(arguments_[i]);
  return command;
}

}  // namespace fabmark
