#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/manual.hpp"
#include "util/names.hpp"
#include "util/units.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace fabmark::cli {

/// Thrown by CommandLine::parse for --help and --version: the program prints the text and succeeds.
struct HelpRequest {
  std::string text;
};

/// `word`, in quotes if a shell needs them.
std::string shell_word(const std::string& word);

/// A program's options. This keeps CLI11, which is slow to compile, in one file, and reads every value with
/// the strict parsers of util/units.hpp. `names` is "-S,--sizes", or a bare word for a positional argument.
/// A target may be a std::optional, which then shows whether the option was given.
class CommandLine {
 public:
  using Parser = std::function<void(std::string_view)>;

  /// `arguments` starts with the program's own name.
  explicit CommandLine(std::vector<std::string> arguments);
  ~CommandLine();

  /// The first paragraph of --help, and the commands that end it, which scripts/check-examples runs.
  void describe(const std::string& summary, const std::vector<std::string>& examples);

  /// The heading in --help for the options added from now on.
  void section(const std::string& title);

  void flag(const std::string& names, bool& target, const std::string& help);

  /// A flag that is only asked for with `given`.
  void flag(const std::string& names, const std::string& help);

  /// A UsageError from `parser` is reported under the option's name. A shell completes the placeholders FILE
  /// and FOLDER, and one that lists the values: "msg|rdm" or "hybrid,fabric".
  void value(const std::string& names, const std::string& placeholder, const std::string& help,
             Parser parser);

  /// Like `value`, for a value that may be left out, in which case `parser` gets an empty text.
  void optional_value(const std::string& name, const std::string& placeholder, const std::string& help,
                      Parser parser);

  /// Like `value`, but `parser` gets each value of an option that is given several times, and not only the
  /// last.
  void repeated_value(const std::string& name, const std::string& placeholder, const std::string& help,
                      Parser parser);

  /// The values, separated by blanks, that completion offers for the option added last.
  void suggest(std::string values);

  /// Leaves options that were added earlier out of --help, the manual page and completion. `names` are their
  /// long names, as literals. They are still parsed, so that a script can pass the same options to several
  /// programs.
  void hide(const Words& names);

  /// Takes the first positional argument and everything after it, options too: another program's command.
  void command(const std::string& usage, std::vector<std::string>& target, const std::string& help);

  /// Takes all remaining positional arguments. `usage` shows how they are typed: "BASE NEW".
  void list(const std::string& usage, std::vector<std::string>& target, const std::string& help);

  template <class Target>
  void text(const std::string& names, const std::string& placeholder, Target& target,
            const std::string& help) {
    value(names, placeholder, help, [&target](std::string_view given) { target = std::string(given); });
  }

  template <class Target>
  void whole(const std::string& names, Target& target, std::uint64_t min, std::uint64_t max,
             const std::string& help) {
    value(names, "N", help, [&target, min, max](std::string_view given) {
      target = static_cast<Target>(parse_whole(given, min, max));
    });
  }

  template <class Target>
  void real(const std::string& names, Target& target, double min, double max, const std::string& help) {
    value(names, "X", help,
          [&target, min, max](std::string_view given) { target = parse_real(given, min, max); });
  }

  template <class Target>
  void bytes(const std::string& names, Target& target, const std::string& help) {
    value(names, "BYTES", help, [&target](std::string_view given) { target = parse_bytes(given); });
  }

  template <class Target>
  void seconds(const std::string& names, Target& target, const std::string& help) {
    value(names, "SECONDS", help, [&target](std::string_view given) { target = parse_seconds(given); });
  }

  /// The help lists the `offered` values. Others are parsed too, so that the program can say why it refuses
  /// them.
  template <class Enum, class Target>
  void choice(const std::string& names, Target& target, const std::string& help,
              std::span<const std::type_identity_t<Enum>> offered = all_of_enum<Enum>()) {
    value(names, joined(offered, "|", name_of<Enum>), help,
          [&target](std::string_view given) { target = parse_name<Enum>(given); });
  }

  /// Like `choice`, for one or more values between commas, or "all" that are offered. Repeats count once.
  template <class Enum>
  void choices(const std::string& names, std::vector<Enum>& target, const std::string& help,
               std::span<const std::type_identity_t<Enum>> offered = all_of_enum<Enum>()) {
    const std::string all = joined(offered, ",", name_of<Enum>);
    value(names, all, help, [&target, all](std::string_view given) {
      const std::string listed = given == "all" ? all : std::string(given);
      target.clear();
      for (const std::string_view name : split(listed, ',')) {
        const auto chosen = parse_name<Enum>(name);
        if (std::ranges::count(target, chosen) == 0) target.push_back(chosen);
      }
    });
  }

  /// Fills the targets, or throws a UsageError or a HelpRequest.
  void parse();

  /// In place of parse(), for a key of a file: gives the option --`key` this value. A flag takes true or
  /// false.
  void set(const std::string& key, std::string_view given);

  /// Whether the option with this long or short name, such as "--sizes", was on the command line.
  bool given(const std::string& name) const;

  /// Tells the user, for each of these options that was given, that it has no effect, and why. That is no
  /// error, because scripts pass the same options to many runs.
  void warn_unused(const Words& names, std::string_view reason) const;

  /// The options that `hide` took out of the help.
  const Words& hidden() const { return hidden_; }

  /// The program's name without its folder, such as "fabmark-pingpong".
  const std::string& program() const { return manual_.program; }
  const std::vector<std::string>& arguments() const { return arguments_; }

  /// The command, quoted so that a shell would run it again.
  std::string quoted() const;

 private:
  void document(const std::string& names, const std::string& placeholder, const std::string& help);

  std::vector<std::string> arguments_;
  Manual manual_;
  Words hidden_;
  std::map<std::string, Parser, std::less<>> parsers_;  // by long name, without its hyphens
  std::string section_ = "Options";
  std::unique_ptr<CLI::App> app_;
};

}  // namespace fabmark::cli
