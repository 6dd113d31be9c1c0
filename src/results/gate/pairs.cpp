#include "results/gate/pairs.hpp"

#include <algorithm>
#include <fstream>
#include <random>

#include "cli/main.hpp"
#include "results/document/escape.hpp"
#include "results/gate/command_runner.hpp"
#include "results/gate/library_paths.hpp"
#include "results/gate/pair_folder.hpp"
#include "results/gate/progress.hpp"

namespace fabmark::results {
namespace {

namespace fs = std::filesystem;

constexpr std::array side_names{"BASE", "NEW"};

/// Runs one launch, and returns its results. They are read at once, so that a wrong command fails early.
ResultSet launch_once(CommandRunner& runner, const std::string& command, bool by_wall_time,
                      const fs::path& out, const fs::path& err, std::string_view who) {
  auto [status, timed_out, failure, time] =
      runner.run(by_wall_time ? "exec >/dev/null\n" + command : command, out, err);
  if (timed_out) {
    fail<FabricError>("{} was ended after {} s; --timeout allows more{}", who, in_seconds(runner.limit()),
                      last_lines_of(err));
  }
  if (!status) fail<UsageError>("{} {}{}", who, failure, last_lines_of(err));
  if (by_wall_time && *status == 0)
    std::ofstream(out) << fmt::format("benchmark,elapsed_us\nwall-time,{:.1f}\n", in_microseconds(time));
  try {
    // A benchmark that finds wrong data exits 1. Its rows are kept, so that the verdict names them.
    ResultSet results = ResultSet::load(out);
    const auto is_wrong = [](const ResultSet::Entry& entry) { return entry.second.wrong; };
    if (*status == 0 || std::any_of(results.measurements().begin(), results.measurements().end(), is_wrong)) {
      if (fs::is_empty(err)) fs::remove(err);
      return results;
    }
  } catch (const UsageError& error) {
    if (*status == 0)
      failure = fmt::format("printed no usable results: {}. --wall-time judges any command", error.what());
  }
  const std::string message = fmt::format("{} {}{}", who, failure, last_lines_of(err));
  if (*status == static_cast<int>(ExitStatus::fabric_failed) || *status > 128) throw FabricError(message);
  throw UsageError(message);
}

void tell_of_unmatched_rows(const Comparison& comparison) {
  for (const Verdict verdict : {Verdict::missing, Verdict::added}) {
    const auto row = std::ranges::find(comparison.verdicts, verdict, &RowVerdict::verdict);
    if (row == comparison.verdicts.end()) continue;
    tell_user(
        printable(fmt::format("the sides' rows do not match: {} {}, such as '{}' ({})",
                              comparison.rows(verdict), name_of(verdict), describe(row->key), row->note)));
  }
}

}  // namespace

Comparison run_pairs(const std::array<std::string, 2>& commands, const PairOptions& options,
                     CompareOptions compare_options) {
  Watchdog watchdog;
  CommandRunner runner(watchdog, options.timeout);
  PairFolder folder(options.folder, options.append, commands);
  tell_user(fmt::format("results are kept in {}", folder.path().string()));
  StoppingRule rule(options.limits, folder.pairs());
  PairProgress progress(compare_options.metric);
  std::random_device coin;
  std::size_t undecided = 0;
  std::array<std::string, 2> loaded;
  for (const std::size_t side : {0, 1}) {
    if (folder.pairs() > 0) loaded[side] = ResultSet::load(folder.side(side)).values_in("libraries");
  }
  for (const Clock::time_point start = Clock::now();;) {
    const std::size_t pair = folder.pairs() + 1;
    progress.show(rule, pair, undecided);
    std::array results{ResultSet(""), ResultSet("")};
    const std::size_t first = coin() % 2;
    for (const std::size_t side : {first, 1 - first}) {
      const std::string who = fmt::format("the {} command of pair {}", side_names[side], pair);
      watchdog.set_phase(who);
      results[side] = launch_once(runner, commands[side], options.by_wall_time, folder.next_output(side),
                                  folder.next_errors(side), who);
      const std::string libraries = results[side].values_in("libraries");
      if (!libraries.empty() && !loaded[side].empty() && libraries != loaded[side]) {
        fail<UsageError>(
            "{} loaded {}, but its earlier launches loaded {}; two builds cannot be one side, so start a new "
            "folder",
            who, libraries, loaded[side]);
      }
      if (!libraries.empty()) loaded[side] = libraries;
    }
    if (rule.pairs() == 0) {
      progress.clear();
      require_paths_took_effect(commands, loaded);
    }
    folder.complete_pair();
    progress.add_pair(results[0], results[1]);

    const std::optional<Look> look = rule.add_pair(Clock::now() - start);
    if (!look) continue;
    compare_options.look = *look;
    Comparison comparison = compare_files(folder.side(0), folder.side(1), compare_options);
    undecided = undecided_rows(comparison);
    progress.clear();
    if (rule.pairs() == 1) tell_of_unmatched_rows(comparison);
    if (!rule.ends_with(comparison)) continue;
    if (undecided > 0 && !comparison.failed()) {
      tell_user(fmt::format("reached its limit with {} undecided; --append --out {} adds more pairs",
                            undecided, cli::shell_word(folder.path())));
    }
    return comparison;
  }
}

}  // namespace fabmark::results
