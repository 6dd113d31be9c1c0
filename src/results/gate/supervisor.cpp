#include "results/gate/supervisor.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <thread>
#include <vector>

#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace fabmark::results {
namespace {

[[noreturn]] void become_shell(const std::string& command, const Descriptor& out, const Descriptor& err) {
  setpgid(0, 0);
  dup2(out.get(), STDOUT_FILENO);
  dup2(err.get(), STDERR_FILENO);
  close(STDIN_FILENO);
  open("/dev/null", O_RDONLY);
  // The command must not inherit the signals that this program blocks or ignores.
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
  tell_user("cannot start /bin/sh: " + errno_text());
  _exit(127);
}

/// The shell's exit status, or nothing if SIGTERM comes first. The shell is not reaped, so that no other
/// process can get the id of its group.
std::optional<int> wait_for_shell(pid_t shell) {
  sigset_t events;
  sigemptyset(&events);
  sigaddset(&events, SIGCHLD);
  sigaddset(&events, SIGTERM);
  while (true) {
    siginfo_t ended{};
    waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid == shell) return ended.si_code == CLD_EXITED ? ended.si_status : 128 + ended.si_status;
    if (ended.si_pid != 0) {
      waitpid(ended.si_pid, nullptr, 0);
    } else if (sigwaitinfo(&events, nullptr) == SIGTERM) {
      return std::nullopt;
    }
  }
}

/// Reaps the children that have ended, and lists the others. Their ids stay valid until the next call.
std::vector<pid_t> living_children() {
  std::vector<pid_t> children;
  pid_t reaped = 0;
  while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  if (reaped < 0) return children;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
    const std::string name = entry.path().filename();
    siginfo_t unused{};
    if (is_digits(name) && waitid(P_PID, std::stoi(name), &unused, WEXITED | WNOHANG | WNOWAIT) == 0)
      children.push_back(std::stoi(name));
  }
  return children;
}

/// Signals each child, with its group if it leads one. Its own children become ours when it ends.
void end_descendants(pid_t shell) {
  // mpirun needs a moment to end its ranks on other hosts, and a second SIGTERM would make it give up.
  constexpr std::chrono::seconds grace(3);
  std::set<pid_t> asked;  // as kill() takes them: a group is negative
  const auto ask_once = [&](pid_t target) {
    if (!asked.insert(target).second) return;
    kill(target, SIGTERM);
    kill(target, SIGCONT);
  };
  ask_once(-shell);
  const auto start = Clock::now();
  for (std::vector<pid_t> children; !(children = living_children()).empty();) {
    const Duration waited = Clock::now() - start;
    for (const pid_t child : children) {
      const pid_t group = getpgid(child);
      const pid_t target = group == child ? -group : child;
      if (waited > grace) kill(target, SIGKILL);
      if (!asked.contains(-group)) ask_once(target);
    }
    // A process of another user, or one that is stuck in a driver, cannot be killed.
    if (waited > 3 * grace) return tell_user(fmt::format("cannot end process {} of a command", children[0]));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

/// Exits with the command's status, or dies of a signal if the command did not get to its end.
[[noreturn]] void supervise(pid_t parent, const std::string& command, const Descriptor& out,
                            const Descriptor& err, Duration& run_time) noexcept {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  setpgid(0, 0);  // to outlive a SIGKILL for the parent's whole group
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(127);
  const Clock::time_point start = Clock::now();
  const pid_t shell = fork();
  if (shell == 0) become_shell(command, out, err);
  if (shell < 0) {
    tell_user("cannot start a shell: " + errno_text());
    _exit(127);
  }
  setpgid(shell, shell);  // the shell may not have run yet
  const std::optional<int> status = wait_for_shell(shell);
  run_time = Clock::now() - start;
  end_descendants(shell);
  if (!status) raise(SIGKILL);
  _exit(status.value_or(0));
}

}  // namespace

Supervisor::Supervisor(const std::string& command, const Descriptor& out, const Descriptor& err) {
  std::signal(SIGCHLD, SIG_DFL);  // if it was inherited as ignored, no exit status would be kept
  void* shared = mmap(nullptr, sizeof(Duration), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) fail<UsageError>("cannot start a shell: {}", errno_text());
  run_time_.reset(static_cast<Duration*>(shared), [](Duration* time) { munmap(time, sizeof *time); });
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ == 0) supervise(parent, command, out, err, *run_time_);
  if (pid_ < 0) fail<UsageError>("cannot start a shell: {}", errno_text());
}

Supervisor::~Supervisor() {
  stop();
  if (!wait_status_) waitpid(pid_, nullptr, 0);
}

void Supervisor::stop() const {
  if (!wait_status_) kill(pid_, SIGTERM);
}

bool Supervisor::has_ended() {
  if (int status = 0; !wait_status_ && waitpid(pid_, &status, WNOHANG) != 0) wait_status_ = status;
  return wait_status_.has_value();
}

std::optional<int> Supervisor::status() const {
  return WIFEXITED(*wait_status_) ? std::optional(WEXITSTATUS(*wait_status_)) : std::nullopt;
}

}  // namespace fabmark::results
