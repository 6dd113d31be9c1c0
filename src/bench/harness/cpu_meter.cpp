#include "bench/harness/cpu_meter.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace fabmark::bench {
namespace {

Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

std::vector<pid_t> other_threads() {
  std::vector<pid_t> threads;
  std::error_code no_proc;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", no_proc)) {
    if (const pid_t id = std::stoi(task.path().filename()); id != gettid()) threads.push_back(id);
  }
  return threads;
}

/// Also true of a thread that is waiting for a core.
bool is_running(pid_t thread) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/self/task/{}/stat", thread)), line);
  return line.find(") R ") != std::string::npos;
}

}  // namespace

CpuMeter::CpuMeter() : other_threads_(other_threads()), start_(Clock::now()), cpu_at_start_(cpu_time()) {}

double CpuMeter::busy_cores() const {
  const Duration used = cpu_time() - cpu_at_start_;
  return in_seconds(used) / in_seconds(Clock::now() - start_);
}

Duration CpuMeter::cpu_time() const {
  // The process's CPU clock misses what other threads have run since the last kernel tick, unless their own
  // clocks are read first. Linux's id for a thread's clock is ~tid * 8 + 6; pthread_getcpuclockid would need
  // handles, which OpenMP does not give out.
  for (const pid_t thread : other_threads_) read_clock(~thread * 8 + 6);
  return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void await_idle_threads() {
  const std::vector<pid_t> threads = other_threads();
  const Clock::time_point limit = Clock::now() + std::chrono::milliseconds(30);
  // A sleep would let this core slow down just before it is timed.
  while (std::ranges::any_of(threads, is_running) && Clock::now() < limit) std::this_thread::yield();
}

}  // namespace fabmark::bench
