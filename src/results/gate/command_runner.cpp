#include "results/gate/command_runner.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <deque>
#include <fstream>
#include <system_error>
#include <thread>

#include "results/document/escape.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

pid_t spawn_shell(std::string command, const std::filesystem::path& out, const std::filesystem::path& err) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);

  // The command must not inherit the signals that this program blocks or ignores.
  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::string shell = "sh";
  std::string flag = "-c";
  const std::array<char*, 4> arguments{shell.data(), flag.data(), command.data(), nullptr};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, "/bin/sh", &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    fail<UsageError>("cannot start a shell that writes to '{}': {}", out.string(),
                     std::generic_category().message(error));
  }
  return pid;
}

/// Leaves the process unreaped, so that the id of its group cannot be reused by another process.
std::optional<int> status_within(pid_t pid, Duration limit) {
  for (const auto end = Clock::now() + limit; Clock::now() < end;) {
    siginfo_t info{};
    waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid != 0) return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return std::nullopt;
}

}  // namespace

CommandRunner::CommandRunner(Watchdog& watchdog, Duration limit)
    : limit_(limit), on_end_(watchdog.on_end([this] {
        // Never released: the process is ending, and must start nothing more.
        mutex_.lock();
        end_group();
      })) {
  // Processes that a command leaves running become children of this one, so that it can wait for them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

std::optional<int> CommandRunner::run(const std::string& command, const std::filesystem::path& out,
                                      const std::filesystem::path& err) {
  std::unique_lock lock(mutex_);
  const pid_t pid = leader_ = spawn_shell(command, out, err);
  lock.unlock();
  const std::optional<int> status = status_within(pid, limit_);
  lock.lock();
  end_group();
  return status;
}

void CommandRunner::end_group() {
  if (leader_ == 0) return;
  // mpirun needs a moment to end its ranks, which have groups of their own.
  kill(-leader_, SIGTERM);
  kill(-leader_, SIGCONT);
  const auto end = Clock::now() + std::chrono::seconds(3);
  while (waitpid(-leader_, nullptr, WNOHANG) >= 0) {
    if (Clock::now() > end) kill(-leader_, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  leader_ = 0;
}

std::string last_lines_of(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::deque<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    lines.push_back(std::move(line));
    if (lines.size() > 10) lines.pop_front();
  }
  std::string text;
  for (const std::string& line : lines) text += "\n  " + printable(line);
  return text;
}

}  // namespace fabmark::results
