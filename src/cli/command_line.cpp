#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include <filesystem>
#include <span>
#include <utility>

namespace fabmark::cli {
namespace {

/// The values that completion can offer: the lower-case words of a placeholder such as "a|b" or "a,b".
std::string values_listed_in(std::string_view placeholder) {
  std::string values;
  for (const std::string_view choice : split(placeholder, '|')) {
    for (const std::string_view word : split(choice, ',')) {
      if (!word.empty() && word[0] >= 'a' && word[0] <= 'z') append_word(values, word);
    }
  }
  return values;
}

std::string key_of(const std::string& names) {
  return std::string(without_prefix(split(names, ',').back(), "--"));
}

/// Names an unknown option before an extra argument, since that argument is probably the option's value.
std::string describe_extras(const std::vector<std::string>& extras, const Manual& manual) {
  const auto unknown =
      std::ranges::find_if(extras, [](auto& word) { return word.starts_with('-') && word != "--"; });
  if (unknown == extras.end()) return fmt::format("unexpected argument '{}'", extras.back());
  Words known;
  for (const Manual::Section& section : manual.sections) {
    for (const Manual::Option& option : section.options) known.push_back(option.spellings().back());
  }
  const std::string name = unknown->substr(0, unknown->find('='));
  return fmt::format("unknown option '{}'{}", name, suggestion(name, known));
}

}  // namespace

CommandLine::CommandLine(std::vector<std::string> arguments)
    : arguments_(std::move(arguments)),
      manual_{.program = std::filesystem::path(arguments_.at(0)).filename()},
      app_(std::make_unique<CLI::App>()) {
  const auto answer = [this](const std::string& names, std::string (*text_of)(const Manual&)) {
    app_->add_flag_callback(names, [this, text_of] { throw HelpRequest{text_of(manual_)}; });
  };
  app_->set_help_flag();
  answer("-h,--help", help_text);
  answer("--version", [](const Manual&) { return std::string("fabmark " FABMARK_VERSION "\n"); });
  // The build runs these two, and --help does not list them.
  answer("--print-manual-page", manual_page);
  answer("--print-bash-completion", bash_completion);
}

CommandLine::~CommandLine() = default;

void CommandLine::describe(const std::string& summary, const std::vector<std::string>& examples) {
  manual_.summary = summary;
  manual_.examples = examples;
}

void CommandLine::section(const std::string& title) { section_ = title; }

void CommandLine::document(const std::string& names, const std::string& placeholder,
                           const std::string& help) {
  if (!names.starts_with('-')) append_word(manual_.synopsis, names);
  manual_.add(section_, {names, placeholder, help, values_listed_in(placeholder)});
}

void CommandLine::suggest(std::string values) {
  manual_.sections.back().options.back().values = std::move(values);
}

void CommandLine::flag(const std::string& names, bool& target, const std::string& help) {
  app_->add_flag(names, target);
  parsers_[key_of(names)] = [&target](std::string_view given) {
    if (given != "true" && given != "false") fail<UsageError>("expected true or false");
    target = given == "true";
  };
  document(names, "", help);
}

void CommandLine::flag(const std::string& names, const std::string& help) {
  app_->add_flag(names);
  document(names, "", help);
}

void CommandLine::value(const std::string& names, const std::string& placeholder, const std::string& help,
                        Parser parser) {
  parsers_[key_of(names)] = parser;
  const auto parse_named = [names, parser = std::move(parser)](const std::string& given) {
    try {
      parser(given);
    } catch (const UsageError& error) {
      fail<UsageError>("{}: {}", names, error.what());
    }
  };
  CLI::Option* option = app_->add_option_function<std::string>(names, parse_named);
  document(names.starts_with('-') ? names : "[" + names + "]", placeholder, help);
  // Wrapper scripts override their own defaults by repeating an option, as getopt allows.
  if (names.starts_with('-')) option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void CommandLine::optional_value(const std::string& name, const std::string& placeholder,
                                 const std::string& help, Parser parser) {
  value(name, "[" + placeholder + "]", help, std::move(parser));
  app_->get_option(name)->expected(0, 1);
}

void CommandLine::repeated_value(const std::string& name, const std::string& placeholder,
                                 const std::string& help, Parser parser) {
  value(name, placeholder, help, std::move(parser));
  app_->get_option(name)->trigger_on_parse();
}

void CommandLine::list(const std::string& usage, std::vector<std::string>& target, const std::string& help) {
  app_->add_option("arguments", target);
  manual_.sections.insert(manual_.sections.begin(), {"Arguments", {{usage, "", help}}});
  append_word(manual_.synopsis, usage);
}

void CommandLine::command(const std::string& usage, std::vector<std::string>& target,
                          const std::string& help) {
  list(usage, target, help);
  app_->positionals_at_end();
}

void CommandLine::hide(const Words& names) {
  hidden_.insert(hidden_.end(), names.begin(), names.end());
  for (Manual::Section& section : manual_.sections) {
    std::erase_if(section.options, [&](const auto& option) {
      return std::ranges::count(names, option.spellings().back()) > 0;
    });
  }
  std::erase_if(manual_.sections, [](const Manual::Section& section) { return section.options.empty(); });
}

void CommandLine::parse() {
  section("Help");
  document("-h,--help", "", "Print this help and exit");
  document("--version", "", "Print the version and exit");
  std::vector<std::string> reversed(arguments_.rbegin(), arguments_.rend() - 1);
  try {
    app_->parse(reversed);
  } catch (const CLI::ExtrasError&) {
    fail<UsageError>("{} (see --help)", describe_extras(app_->remaining(), manual_));
  } catch (const CLI::ParseError& error) {
    fail<UsageError>("{} (see --help)", error.what());
  }
}

void CommandLine::set(const std::string& key, std::string_view given) {
  const auto found = parsers_.find(key);
  if (found == parsers_.end()) {
    Words keys;
    for (const auto& [known, parser] : parsers_) keys.emplace_back(known);
    fail<UsageError>("unknown key '{}'{}", excerpt(key), suggestion(key, keys));
  }
  try {
    found->second(given);
  } catch (const UsageError& error) {
    fail<UsageError>("{}: {}", key, error.what());
  }
}

bool CommandLine::given(const std::string& name) const {
  const CLI::Option* option = app_->get_option_no_throw(name);
  return option != nullptr && option->count() > 0;
}

void CommandLine::warn_unused(const Words& names, std::string_view reason) const {
  for (const std::string_view name : names) {
    if (given(std::string(name))) tell_user(fmt::format("{} has no effect: {}", name, reason));
  }
}

std::string shell_word(const std::string& word) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string CommandLine::quoted() const {
  std::string command = shell_word(program());
  append_word(command, joined(std::span(arguments_).subspan(1), " ", shell_word));
  return command;
}

}  // namespace fabmark::cli
