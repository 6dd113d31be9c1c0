#include "support/process.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ostream>
#include <stdexcept>
#include <thread>

namespace fabmark::test {

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\n--- out\n" << outcome.out << "--- err\n" << outcome.err;
}

Process::Process(const std::string& command) : command_(command) {
  std::string script = fmt::format("export PATH='{}':\"$PATH\"; exec </dev/null >'{}' 2>'{}'\n{}",
                                   FABMARK_BIN_DIR, folder_ / "out", folder_ / "err", command);
  std::string shell = "bash";
  std::string flag = "-c";
  const std::array<char*, 4> arguments{shell.data(), flag.data(), script.data(), nullptr};

  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawnp(&pid_, shell.c_str(), nullptr, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::runtime_error("cannot start " + command);
}

Process::~Process() {
  // The leader is reaped only here, so its id cannot have passed to another group. mpirun gets the chance to
  // end its ranks, which have groups of their own.
  kill(-pid_, SIGTERM);
  kill(-pid_, SIGCONT);
  eventually([this] { return has_ended(); }, std::chrono::seconds(5));
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Process::signal(int number) const { kill(pid_, number); }

bool Process::has_ended() const {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0;
}

Outcome Process::wait(std::chrono::seconds limit) {
  if (!eventually([this] { return has_ended(); }, limit)) {
    throw std::runtime_error(
        fmt::format("still running after {} s: {}\n{}{}", limit.count(), command_, out(), err()));
  }
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOWAIT);
  return {info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status, out(), err()};
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit) {
  const auto end = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

bool can_make_hosts() {
  static const bool can = run("unshare --net --mount --uts sh -c 'mount -t tmpfs tmpfs /run && "
                              "ip link add v0 type veth peer name v1 && "
                              "tc qdisc add dev v0 root tbf rate 1gbit burst 32kb latency 50ms'")
                              .status == 0;
  return can;
}

}  // namespace fabmark::test
