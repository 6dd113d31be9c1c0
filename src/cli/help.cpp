#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "cli/manual.hpp"

namespace fabmark::cli {
namespace {

constexpr std::size_t screen_width = 80;
constexpr std::size_t help_column = 28;

/// The Levenshtein distance.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      diagonal =
          std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (c != to[i - 1] ? 1 : 0)}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view typed, const Words& names) {
  const auto distance = [&](std::string_view name) {
    return typed.size() > 3 && name.starts_with(typed) ? 1 : edit_distance(lower_case(typed), name);
  };
  const std::string_view best = std::ranges::min(names, {}, distance);
  return distance(best) <= std::min<std::size_t>((typed.size() - std::ranges::count(typed, '-')) / 2, 2)
             ? fmt::format("; did you mean '{}'?", best)
             : "";
}

std::string wrapped(std::string_view text, std::size_t width, std::string first, const std::string& others) {
  std::string lines;
  std::string line;
  for (std::string_view word : words_of(text)) {
    if (!line.empty() && first.size() + line.size() + 1 + word.size() > width)
      lines += std::exchange(first, others) + std::exchange(line, "") + "\n";
    // A word that is longer than a line, such as a path, is cut between two characters.
    while (first.size() + word.size() > width && width > first.size() + 4) {
      std::size_t length = width - first.size();
      while (length > 1 && (word[length] & 0xC0) == 0x80) --length;
      lines += std::exchange(first, others).append(word.substr(0, length)) + "\n";
      word.remove_prefix(length);
    }
    append_word(line, word);
  }
  return lines + first + line + "\n";
}

std::string help_text(const Manual& manual) {
  const std::string indent(help_column, ' ');
  std::string text = fmt::format("Usage: {} {}\n\n{}", manual.program, manual.synopsis,
                                 wrapped(manual.summary, screen_width));
  for (const Manual::Section& section : manual.sections) {
    text += fmt::format("\n{}:\n", section.title);
    for (const Manual::Option& option : section.options) {
      std::string usage = "  " + joined(option.spellings(), ", ");
      append_word(usage, option.placeholder);
      if (usage.size() + 2 > help_column) text += std::exchange(usage, "") + "\n";
      text += wrapped(option.help, screen_width, fmt::format("{:<{}}", usage, help_column), indent);
    }
  }
  return fmt::format("{}\nExamples:\n  {}\n", text, joined(manual.examples, "\n  "));
}

}  // namespace fabmark::cli
