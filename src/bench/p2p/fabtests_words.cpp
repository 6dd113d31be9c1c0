// Translates getopt's short forms, and the names of fabtests' programs, into options that CommandLine reads.
#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "bench/p2p/fabtests_options.hpp"

namespace fabmark::bench {
namespace {

/// getopt accepts any unique prefix of a long option. None of fabmark's own options is a prefix of these.
std::string with_whole_name(const std::string& word) {
  constexpr std::array names{"--pin-core",         "--timeout",      "--debug-assert", "--data-progress",
                             "--control-progress", "--max-msg-size", "--use-fi-more",  "--threading",
                             "--no-rx-cq-data",    "--expect-error"};
  const std::string typed = word.substr(0, word.find('='));
  const auto fits = [&](std::string_view name) { return name.starts_with(typed); };
  if (std::ranges::count_if(names, fits) != 1) return word;
  return *std::ranges::find_if(names, fits) + word.substr(typed.size());
}

/// fabtests reads the words that these options take in either case.
bool takes_word(char letter, std::string_view value) {
  if (letter == 'S') return value.find_first_of("ALR") == 0;
  return std::string_view("ceotzDFM").find(letter) != std::string_view::npos;
}

/// The options that a program of fabtests stands for, with `operation` as the value of its -o.
std::optional<std::string_view> options_behind(const std::string& program, const std::string& operation) {
  const std::map<std::string, std::string_view> programs{
      {"fi_msg_pingpong", "-e msg"},
      {"fi_dgram_pingpong", "-e dgram"},
      {"fi_rdm_pingpong", ""},
      {"fi_rdm_tagged_pingpong", "--tagged"},
      {"fi_rdm_cntr_pingpong", "-t counter -c sread"},
      {"fi_msg_bw", "-e msg"},
      {"fi_rdm_bw", ""},
      {"fi_rdm_bw_mt", ""},
      {"fi_rdm_tagged_bw", "--tagged"},
      {"fi_rma_bw", operation == "writedata" ? "" : "--bidirectional"},
      {"fi_rma_pingpong", operation == "writedata" ? "--pattern pingpong"
                          : operation == "read"    ? "--pattern latency"
                                                   : "--pattern poll"},
      {"fi_rdm_atomic", "--pattern latency"},
  };
  const auto found = programs.find(program);
  return found == programs.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::vector<std::string> translate_fabtests_words(std::vector<std::string> words) {
  std::string operation;
  for (std::size_t i = 1; i < words.size() && words[i] != "--"; ++i) {
    std::string& word = words[i];
    if (word.starts_with("--")) {
      word = with_whole_name(word);
      if (word == "--label") ++i;  // its text may look like an option
      continue;
    }
    // Flags may share a word with each other, and with one last option and its value: -vI10.
    const std::size_t at = word.find_first_not_of("bgklmrvEHKQRU", 1);
    if (!word.starts_with('-') || at == std::string::npos) continue;
    const char letter = word[at];
    if (letter == '=' && (word[at - 1] == 'b' || word[at - 1] == 'E')) {
      const std::string port = "--port" + word.substr(at);
      word.resize(at);
      words.insert(words.begin() + static_cast<std::ptrdiff_t>(++i), port);
      continue;
    }
    const std::size_t start = at + 1 < word.size() ? at + 1 : 0;
    if (start == 0 && ++i == words.size()) break;
    const std::string value = words[i].substr(start);
    if (takes_word(letter, value)) words[i].replace(start, value.size(), lower_case(value));
    if (letter == 'o') operation = lower_case(value);
  }
  if (const auto implied = options_behind(std::filesystem::path(words.at(0)).filename(), operation)) {
    const Words added = words_of(*implied);
    words.insert(words.begin() + 1, added.begin(), added.end());
    words.insert(words.begin() + 1, "--fabtests-status");
  }
  return words;
}

}  // namespace fabmark::bench
