#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/text.hpp"

namespace fabmark::cli {

/// What a program says of itself. Its --help, its manual page and its completion are all made from this.
struct Manual {
  struct Option {
    std::string names;        ///< "-S,--sizes", or for arguments how they are typed: "[HOST]"
    std::string placeholder;  ///< empty for a flag
    std::string help;
    std::string values;  ///< those that a shell can offer, between blanks

    bool is_argument() const { return !names.starts_with('-'); }
    Words spellings() const { return split(names, ','); }
  };

  struct Section {
    std::string title;
    std::vector<Option> options;
  };

  std::string program;
  std::string summary;  ///< its first sentence stands alone in the index of manual pages
  std::vector<Section> sections;
  std::vector<std::string> examples;

  /// "[OPTION...] BASE NEW"
  std::string synopsis() const;
};

std::string help_text(const Manual& manual);

/// In roff, for section 1.
std::string manual_page(const Manual& manual);

/// A script for bash that needs no other.
std::string bash_completion(const Manual& manual);

}  // namespace fabmark::cli
