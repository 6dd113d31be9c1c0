#include "bench/p2p/child.hpp"

#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "cli/main.hpp"
#include "transport/shm_files.hpp"

namespace fabmark::bench {
namespace {

pid_t start_child(const std::function<ExitStatus()>& body) {
  const pid_t pid = fork();
  if (pid < 0) fail<UsageError>("cannot start a process: {}", errno_text());
  if (pid > 0) return pid;
  try {
    std::_Exit(static_cast<int>(body()));
  } catch (const std::exception& error) {
    tell_user(message_of(error));
    std::_Exit(static_cast<int>(exit_status_for(error)));
  }
}

}  // namespace

ChildProcess::ChildProcess(const std::function<ExitStatus()>& body) : pid_(start_child(body)) {}

int ChildProcess::wait() const {
  // Only stop() reaps it, so that its id cannot pass to another process before then.
  siginfo_t info{};
  while (waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

void ChildProcess::stop() {
  const pid_t pid = pid_.exchange(0);
  if (pid == 0) return;
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  transport::remove_shm_files_of(pid);
}

}  // namespace fabmark::bench
