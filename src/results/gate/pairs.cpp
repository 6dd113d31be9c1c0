#include "results/gate/pairs.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <random>

#include "cli/main.hpp"
#include "results/compare/comparison.hpp"
#include "results/gate/command_runner.hpp"

namespace fabmark::results {
namespace {

namespace fs = std::filesystem;

constexpr std::array side_folders{"base", "new"};
constexpr std::array side_names{"BASE", "NEW"};

fs::path make_result_folder(const std::optional<std::string>& wanted) {
  std::string folder = wanted ? *wanted : (fs::temp_directory_path() / "fabmark-ab-XXXXXX").string();
  if (!wanted && mkdtemp(folder.data()) == nullptr)
    fail<UsageError>("cannot make '{}': {}", folder, errno_text());
  for (const char* side : side_folders) {
    const fs::path path = fs::path(folder) / side;
    std::error_code error;
    fs::create_directories(path, error);
    if (error) fail<UsageError>("--out: cannot make '{}': {}", path.string(), error.message());
    if (!fs::is_empty(path))
      fail<UsageError>("--out: '{}' holds earlier results; name a new folder", path.string());
  }
  return folder;
}

/// A launch prints to a hidden file until its pair is complete, so that a folder never holds half a launch or
/// pair.
fs::path hidden_name(const fs::path& file) {
  return file.parent_path() / fmt::format(".{}", file.filename().string());
}

/// On a terminal it rewrites one line; in a log it adds a line for each pair.
class ProgressLine {
 public:
  ~ProgressLine() {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
  }

  void show(std::size_t pair, std::size_t pairs) const {
    std::string text = fmt::format("pair {} of {}", pair, pairs);
    if (pair > 1) {
      const double each = in_seconds(Clock::now() - start_) / static_cast<double>(pair - 1);
      text += fmt::format(", about {:.0f} s left", each * static_cast<double>(pairs - pair + 1));
    }
    std::fputs((on_terminal_ ? "\r\033[K" + text : text + "\n").c_str(), stderr);
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point start_ = Clock::now();
};

/// Runs one launch and returns its number of rows. Its output is read at once, so that a wrong command fails
/// early.
std::size_t launch_once(CommandRunner& runner, const std::string& command, const fs::path& file,
                        std::string_view who) {
  const fs::path out = hidden_name(file);
  const fs::path err = fs::path(file).replace_extension(".err");
  const std::optional<int> status = runner.run(command, out, err);
  if (!status) {
    fail<FabricError>("{} was ended after {} s; --timeout allows more{}", who, in_seconds(runner.limit()),
                      last_lines_of(err));
  }
  std::string failure = fmt::format("exited with status {}", *status);
  try {
    // A benchmark that finds wrong data exits 1. Its rows are kept, so that the verdict names them.
    const ResultSet results = ResultSet::load(out);
    const auto is_wrong = [](const ResultSet::Entry& entry) { return entry.second.wrong; };
    if (*status == 0 || std::any_of(results.measurements().begin(), results.measurements().end(), is_wrong)) {
      if (fs::is_empty(err)) fs::remove(err);
      return results.measurements().size();
    }
  } catch (const UsageError& error) {
    if (*status == 0) failure = fmt::format("printed no usable results: {}", error.what());
  }
  const std::string message = fmt::format("{} {}{}", who, failure, last_lines_of(err));
  if (*status == static_cast<int>(ExitStatus::fabric_failed) || *status > 128) throw FabricError(message);
  throw UsageError(message);
}

}  // namespace

std::array<fs::path, 2> run_pairs(const std::array<std::string, 2>& commands, const PairOptions& options) {
  // With two extra pairs, a slower row is still significant if noise reverses one pair.
  constexpr std::size_t spare_pairs = 2;
  constexpr std::size_t fewest_pairs = 10;

  Watchdog watchdog;
  CommandRunner runner(watchdog, options.timeout);
  const fs::path folder = make_result_folder(options.folder);
  tell_user(fmt::format("results are kept in {}", folder.string()));
  const ProgressLine progress;
  std::random_device coin;
  std::size_t pairs = options.pairs.value_or(fewest_pairs);
  for (std::size_t pair = 1; pair <= pairs; ++pair) {
    progress.show(pair, pairs);
    const std::string name = fmt::format("{}{:03}.txt", ResultSet::pair_prefix, pair);
    const std::size_t first = coin() % 2;
    for (const std::size_t side : {first, 1 - first}) {
      const std::string who = fmt::format("the {} command of pair {}", side_names[side], pair);
      watchdog.set_phase(who);
      const std::size_t rows = launch_once(runner, commands[side], folder / side_folders[side] / name, who);
      if (!options.pairs) pairs = std::max(pairs, pairs_needed_for(rows) + spare_pairs);
    }
    for (const char* side : side_folders) fs::rename(hidden_name(folder / side / name), folder / side / name);
  }
  return {folder / side_folders[0], folder / side_folders[1]};
}

}  // namespace fabmark::results
