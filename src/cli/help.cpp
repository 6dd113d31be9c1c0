#include <fmt/core.h>

#include "cli/manual.hpp"

namespace fabmark::cli {
namespace {

constexpr std::size_t screen_width = 80;
constexpr std::size_t help_column = 28;

/// Whole lines, of which the first begins with `start`, and all have their text from `indent` on.
std::string wrapped(std::string_view start, std::size_t indent, std::string_view text) {
  const bool too_long = !start.empty() && start.size() + 2 > indent;
  std::string lines = too_long ? fmt::format("{}\n", start) : "";
  std::string_view margin = too_long ? "" : start;
  std::string line;
  const auto end_line = [&] {
    lines += fmt::format("{:<{}}{}\n", margin, indent, line);
    margin = "";
    line.clear();
  };
  for (const std::string_view word : words_of(text)) {
    if (!line.empty() && indent + line.size() + 1 + word.size() > screen_width) end_line();
    append_word(line, word);
  }
  end_line();
  return lines;
}

}  // namespace

std::string Manual::synopsis() const {
  std::string text = "[OPTION...]";
  for (const Section& section : sections) {
    for (const Option& option : section.options) {
      if (option.is_argument()) append_word(text, option.names);
    }
  }
  return text;
}

std::string help_text(const Manual& manual) {
  std::string text =
      fmt::format("Usage: {} {}\n\n{}", manual.program, manual.synopsis(), wrapped("", 0, manual.summary));
  for (const Manual::Section& section : manual.sections) {
    text += fmt::format("\n{}:\n", section.title);
    for (const Manual::Option& option : section.options) {
      std::string usage = "  " + joined(option.spellings(), ", ");
      append_word(usage, option.placeholder);
      text += wrapped(usage, help_column, option.help);
    }
  }
  return fmt::format("{}\nExamples:\n  {}\n", text, joined(manual.examples, "\n  "));
}

}  // namespace fabmark::cli
