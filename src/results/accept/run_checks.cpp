#include "results/accept/run_checks.hpp"

#include <fstream>

#include "results/accept/kept_run.hpp"
#include "results/document/escape.hpp"
#include "results/gate/command_runner.hpp"
#include "results/schema/output_file.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

namespace fs = std::filesystem;

void keep_failure(const fs::path& folder, const CheckVerdict& check, const std::string& failure) {
  OutputFile("--out", KeptFiles(folder, check.check()).failure).write_document(printable(failure) + "\n");
}

/// The last message of a fabmark program. A launcher's own lines come after it, and say less.
std::string last_message_in(const fs::path& err) {
  std::ifstream file(err);
  std::string message;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("fabmark-")) message = quoted_line(line);
  }
  return message;
}

/// Runs the command of the first of `checks`. The others have none, and judge the same output.
void run_command(Acceptance& acceptance, std::span<CheckVerdict> checks, const fs::path& folder,
                 CommandRunner& runner) {
  const KeptFiles files(folder, checks.front().check());
  const CommandEnd end = runner.run(checks.front().check().command, files.out, files.err);
  std::string failure = end.status == 0 ? "" : "the command " + end.text;
  // With status 1 a benchmark has run to its end, and its rows say what it has found.
  bool has_finding = end.status == static_cast<int>(ExitStatus::check_failed);
  try {
    acceptance.judge(checks, [&](const ResultSink& sink) { read_result_file(files.out, sink); });
  } catch (const UsageError& unreadable) {
    if (failure.empty()) {
      failure = "the command printed no usable results: " +
                replaced(unreadable.what(), {{files.out.native(), files.unreadable.native()}});
    }
    fs::rename(files.out, files.unreadable);
    has_finding = false;
  }
  if (failure.empty()) {
    fs::remove(files.failure);
  } else {
    if (end.status > 0 && !has_finding) append_item(failure, ": ", last_message_in(files.err));
    for (CheckVerdict& check : has_finding ? checks.first(1) : checks) {
      check.add_error(failure);
      keep_failure(folder, check, failure);
    }
    tell_user(printable(failure) + (has_finding ? "" : last_lines_of(files.err)));
  }
  if (fs::is_empty(files.err)) fs::remove(files.err);
}

}  // namespace

void run_checks(Acceptance& acceptance, const fs::path& folder, Duration timeout, Watchdog& watchdog) {
  tell_user(printable("results are kept in " + folder.string()));
  // Written first, so that the folder fails however this process is ended.
  for (const std::span<CheckVerdict> checks : acceptance.commands())
    keep_failure(folder, checks.front(), "fabmark-accept was interrupted before the command had finished");

  const auto tell_progress = [&](const Check& check, const std::string& text) {
    tell_user(
        printable(fmt::format("[{}/{}] {}: {}", check.number, acceptance.checks().size(), check.name, text)));
  };
  for (const std::span<CheckVerdict> checks : acceptance.commands()) {
    const Check& first = checks.front().check();
    tell_progress(first, first.command);
    watchdog.set_phase(printable(fmt::format("the check '{}'", first.name)));
    const auto start = Clock::now();
    CommandRunner runner(watchdog, first.timeout.value_or(timeout));
    run_command(acceptance, checks, folder, runner);
    for (const CheckVerdict& check : checks) {
      tell_progress(check.check(), fmt::format("{} after {:.1f} s", check.passed() ? "passed" : "failed",
                                               in_seconds(Clock::now() - start)));
    }
  }
  watchdog.set_phase("reporting");
}

}  // namespace fabmark::results
