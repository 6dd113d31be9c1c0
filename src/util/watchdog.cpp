#include "util/watchdog.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "util/error.hpp"

namespace fabmark {
inline namespace util {
namespace {

/// An ignored signal stays ignored, as SIGHUP under nohup.
Descriptor take_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGCONT}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

}  // namespace

Watchdog::Watchdog(std::string phase)
    : signals_(take_signals()), stop_(eventfd(0, EFD_CLOEXEC)), phase_(std::move(phase)) {
  if (!signals_ || !stop_) fail<UsageError>("cannot start the watchdog: {}", errno_text());
  thread_ = std::thread([this] { watch(); });
}

Watchdog::~Watchdog() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

Hook Watchdog::on_tick(std::function<void()> check) { return add(checks_, std::move(check)); }

Hook Watchdog::on_end(std::function<void()> cleanup) { return add(cleanups_, std::move(cleanup)); }

Hook Watchdog::add(Hooks<>& hooks, std::function<void()> function) {
  const std::scoped_lock lock(hooks_mutex_);
  return {this, [this, hook = hooks.add(std::move(function))](void*) mutable {
            const std::scoped_lock removal(hooks_mutex_);
            hook.reset();
          }};
}

void Watchdog::set_phase(std::string phase) {
  const std::scoped_lock lock(phase_mutex_);
  phase_ = std::move(phase);
}

std::string Watchdog::phase() const {
  const std::scoped_lock lock(phase_mutex_);
  return phase_;
}

void Watchdog::end(int status, std::string_view message) {
  // Never released: a second caller waits here, and no hooked object can be destroyed under its function.
  hooks_mutex_.lock();
  if (!message.empty()) tell_user(message);
  for (const auto& cleanup : cleanups_) {
    try {
      cleanup();
    } catch (const std::exception& error) {
      tell_user(error.what());
    }
  }
  std::_Exit(status);
}

void Watchdog::watch() {
  std::array<pollfd, 2> events{{{signals_.get(), POLLIN, 0}, {stop_.get(), POLLIN, 0}}};
  while (true) {
    poll(events.data(), events.size(), static_cast<int>(tick.count()));
    signalfd_siginfo signal{};
    if (events[0].revents != 0 && read(signals_.get(), &signal, sizeof signal) > 0) {
      const auto number = static_cast<int>(signal.ssi_signo);
      if (number == SIGCONT) {
        ++resumptions_;
        continue;
      }
      if (number == SIGTERM && status_after_sigterm_ != 0) end(status_after_sigterm_, "");
      end(128 + number, fmt::format("ended by SIG{} during {}", sigabbrev_np(number), phase()));
    }
    if (events[1].revents != 0) return;

    const std::scoped_lock lock(hooks_mutex_);
    try {
      checks_.run();
    } catch (const std::exception& error) {
      end(static_cast<int>(exit_status_for(error)), error.what());
    }
  }
}

}  // namespace util
}  // namespace fabmark
