#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/text.hpp"

namespace fabmark::cli {

/// The description of a program, from which its --help, manual page and bash completion are all made.
struct Manual {
  struct Option {
    std::string names;        ///< "-S,--sizes", or for arguments how they are typed: "[HOST]"
    std::string placeholder;  ///< empty for a flag
    std::string help;
    std::string values;  ///< what completion offers, separated by blanks

    bool is_argument() const { return !names.starts_with('-'); }
    Words spellings() const { return split(names, ','); }
  };

  struct Section {
    std::string title;
    std::vector<Option> options;
  };

  std::string program;
  std::string synopsis = "[OPTION...]";
  std::string summary;  ///< its first sentence stands alone in the index of manual pages
  std::vector<Section> sections;
  std::vector<std::string> examples;

  /// Adds the option to the last section, or to a new one if that has another title.
  void add(const std::string& title, const Option& option) {
    if (sections.empty() || sections.back().title != title) sections.push_back({title});
    sections.back().options.push_back(option);
  }
};

std::string help_text(const Manual& manual);

/// In roff, for section 1.
std::string manual_page(const Manual& manual);

/// A script for bash that does not depend on the bash-completion package.
std::string bash_completion(const Manual& manual);

/// Breaks `text` at blanks into lines of `width`. The first begins with `first`, and the others with
/// `others`.
std::string wrapped(std::string_view text, std::size_t width, std::string first = "",
                    const std::string& others = "");

/// "; did you mean 'X'?" with the name that `typed` is most likely a typo of, or nothing if none is close.
std::string suggestion(std::string_view typed, const Words& names);

}  // namespace fabmark::cli
