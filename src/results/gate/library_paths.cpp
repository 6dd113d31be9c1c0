#include "results/gate/library_paths.hpp"

#include <wordexp.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <vector>

#include "results/schema/libraries.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace fabmark::results {
namespace {

/// With its variables and `~` replaced as the shell will replace them. No command is run.
std::string expanded(const std::string& word) {
  wordexp_t words{};
  const bool is_one = wordexp(word.c_str(), &words, WRDE_NOCMD) == 0 && words.we_wordc == 1;
  std::string text = is_one ? words.we_wordv[0] : word;
  wordfree(&words);
  return text;
}

/// The folders and files that a command puts on the loader's paths, in their order.
std::vector<std::string> library_path_of(const std::string& command) {
  std::vector<std::string> entries;
  const std::string unquoted = replaced(command, {{"'", ""}, {"\"", ""}, {";", " "}, {"&", " "}, {",", " "}});
  for (const std::string_view word : words_of(unquoted)) {
    for (const char* variable : {"LD_LIBRARY_PATH=", "LD_PRELOAD=", "FI_PROVIDER_PATH="}) {
      for (const std::string_view entry : split(text_after(word, variable).value_or(""), ':')) {
        if (!entry.empty()) entries.push_back(expanded(std::string(entry)));
      }
    }
  }
  return entries;
}

/// Whether a folder or a preloaded file has libraries, none of which results record: a build of UCX, say.
bool has_only_other_libraries(const std::filesystem::path& entry) {
  std::error_code absent;
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(entry, absent))
    names.push_back(file.path().filename());
  if (!entry.has_parent_path() || std::filesystem::is_regular_file(entry, absent))
    names.push_back(entry.filename());
  std::erase_if(names, [](const std::string& name) { return !text_after(name, ".so"); });
  return !names.empty() && std::ranges::none_of(names, is_recorded_library);
}

}  // namespace

void require_paths_took_effect(const std::array<std::string, 2>& commands,
                               const std::array<std::string, 2>& loaded) {
  std::array paths{library_path_of(commands[0]), library_path_of(commands[1])};
  if (paths[0] == paths[1] || loaded[0] != loaded[1]) return;
  const auto text_of = [](const std::vector<std::string>& path) {
    return path.empty() ? "none" : joined(path, ":");
  };
  const std::string both = fmt::format("{} in BASE, {} in NEW", text_of(paths[0]), text_of(paths[1]));

  for (std::vector<std::string>& path : paths) std::ranges::sort(path);
  std::vector<std::string> differing;
  std::ranges::set_symmetric_difference(paths[0], paths[1], std::back_inserter(differing));
  if (loaded[0].empty() || std::ranges::any_of(differing, has_only_other_libraries)) {
    return tell_user(fmt::format(
        "the results do not show whether the library paths took effect ({}); check them with ldd", both));
  }
  fail<UsageError>(
      "the commands differ in their library path ({}), but both loaded {}, so one build would be compared "
      "with itself. "
      "Correct the paths; ldd shows what a program loads",
      both, loaded[0]);
}

}  // namespace fabmark::results
