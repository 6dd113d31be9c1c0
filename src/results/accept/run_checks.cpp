#include "results/accept/run_checks.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>

#include "results/document/escape.hpp"
#include "results/gate/command_runner.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

namespace fs = std::filesystem;

/// Readers of a folder pass over files that end in .err, so the folder can be judged again.
struct KeptFiles {
  fs::path out;
  fs::path err;
  fs::path unreadable;  ///< `out` gets this name if it holds no results

  KeptFiles(const fs::path& folder, std::size_t index, const Check& check) {
    std::string name = check.name.substr(0, 40);
    std::ranges::replace_if(
        name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
    const std::string stem = folder / fmt::format("{:02}-{}", index + 1, name);
    out = stem + ".txt";
    err = stem + ".err";
    unreadable = stem + ".txt.err";
  }
};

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
void run_command(Acceptance& acceptance, std::span<CheckVerdict> checks, const KeptFiles& files,
                 CommandRunner& runner) {
  const CommandEnd end = runner.run(checks.front().check().command, files.out, files.err);
  const std::optional<int> status = end.status;
  std::string error = status == 0 ? "" : "the command " + end.text;
  if (status > 0) append_item(error, ": ", last_message_in(files.err));
  // With status 1 a benchmark has run to its end and found something, so its rows are complete.
  bool is_complete = status == 0 || status == static_cast<int>(ExitStatus::check_failed);
  try {
    acceptance.judge({&files.out, 1}, checks);
  } catch (const UsageError& unreadable) {
    if (status == 0) {
      error = "the command printed no usable results: " +
              replaced(unreadable.what(), {{files.out.native(), files.unreadable.native()}});
    }
    fs::rename(files.out, files.unreadable);
    is_complete = false;
  }
  if (!error.empty()) {
    for (CheckVerdict& check : is_complete ? checks.first(1) : checks) check.add_error(error);
    tell_user(printable(error) + last_lines_of(files.err));
  }
  if (fs::is_empty(files.err)) fs::remove(files.err);
}

}  // namespace

fs::path make_output_folder(const std::optional<std::string>& wanted, std::span<const Check> checks) {
  std::string folder = wanted ? *wanted : (fs::temp_directory_path() / "fabmark-accept-XXXXXX").string();
  if (!wanted && mkdtemp(folder.data()) == nullptr)
    fail<UsageError>("cannot make '{}': {}", folder, errno_text());
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail<UsageError>("--out: cannot make '{}': {}", folder, error.message());
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const KeptFiles files(folder, i, checks[i]);
    if (fs::exists(files.out) || fs::exists(files.err) || fs::exists(files.unreadable))
      fail<UsageError>("--out: '{}' holds earlier results; name a new folder", folder);
  }
  return folder;
}

void run_checks(Acceptance& acceptance, const fs::path& folder, Duration timeout, Watchdog& watchdog) {
  tell_user(fmt::format("results are kept in {}", folder.string()));
  const std::span<CheckVerdict> all = acceptance.checks();
  for (std::size_t first = 0, end = 1; first < all.size(); first = end++) {
    while (end < all.size() && all[end].check().run.empty()) ++end;
    const Check& check = all[first].check();
    tell_user(printable(fmt::format("[{}/{}] {}: {}", first + 1, all.size(), check.name, check.command)));
    watchdog.set_phase(printable(fmt::format("the check '{}'", check.name)));
    const auto start = Clock::now();
    CommandRunner runner(watchdog, check.timeout.value_or(timeout));
    run_command(acceptance, all.subspan(first, end - first), KeptFiles(folder, first, check), runner);
    for (std::size_t i = first; i < end; ++i) {
      tell_user(fmt::format("[{}/{}] {}: {} after {:.1f} s", i + 1, all.size(),
                            printable(all[i].check().name), all[i].passed() ? "passed" : "failed",
                            in_seconds(Clock::now() - start)));
    }
  }
  watchdog.set_phase("reporting");
}

}  // namespace fabmark::results
