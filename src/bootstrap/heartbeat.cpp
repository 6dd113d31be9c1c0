#include "bootstrap/heartbeat.hpp"

#include <poll.h>

#include <algorithm>
#include <sstream>
#include <thread>

#include "util/traffic.hpp"

namespace fabmark::bootstrap {
namespace {

using namespace std::chrono_literals;

constexpr int fabric_failed = static_cast<int>(ExitStatus::fabric_failed);

// A message is one of these words, a number, and the rest of the line.
constexpr const char* moving = "moving";    // 0
constexpr const char* waiting = "waiting";  // for this rank
constexpr const char* failed = "failed";    // with this status, and why
constexpr const char* ending = "ending";    // with this status, which rank 0 has explained

}  // namespace

Heartbeat::Heartbeat(MpiBootstrap& bootstrap, Watchdog& watchdog, Duration timeout,
                     std::vector<Socket> sockets)
    : bootstrap_(bootstrap),
      watchdog_(watchdog),
      timeout_(std::max<Duration>(timeout, 5 * Watchdog::tick)),
      beat_interval_(std::min<Duration>(timeout_ / 8, 1s)),
      judges_(bootstrap.rank() == 0 || sockets.empty()) {
  for (Socket& socket : sockets) {
    descriptors_.push_back(socket.fd());
    links_.push_back({bootstrap.rank() == 0 ? static_cast<int>(links_.size()) + 1 : 0, std::move(socket)});
  }
  on_tick_ = watchdog.on_tick([this] { tick(); });
}

void Heartbeat::fail(const std::exception& error) {
  Failure failure{static_cast<int>(exit_status_for(error)), error.what()};
  if (failure.status == fabric_failed) failure.message += fmt::format(" (during {})", watchdog_.phase());
  {
    const std::scoped_lock lock(failure_mutex_);
    own_failure_ = failure;
  }
  // The watchdogs end the job. Only if rank 0 does not answer is it left to this rank to speak.
  std::this_thread::sleep_for(1500ms);
  watchdog_.end(failure.status, fmt::format("{}: {}", bootstrap_.name(bootstrap_.rank()), failure.message));
}

void Heartbeat::tick() {
  // A job that was suspended as a whole finds nobody silent when it goes on.
  const Clock::time_point now = Clock::now();
  const Duration passed = std::min<Duration>(now - std::exchange(last_tick_, now), 3 * Watchdog::tick);

  std::vector<pollfd> events;
  for (const Link& link : links_) events.push_back({link.open ? link.socket.fd() : -1, POLLIN, 0});
  poll(events.data(), events.size(), 0);
  for (std::size_t i = 0; i < links_.size(); ++i) {
    Link& link = links_[i];
    link.silence += passed;
    if (events[i].revents != 0) listen(link);
    if (link.open && link.silence >= timeout_) {
      end({fabric_failed, fmt::format("{} has been silent for {} s during {}: it is frozen, or its link is "
                                      "down. Check that host, or raise --timeout",
                                      bootstrap_.name(link.rank), in_seconds(timeout_), watchdog_.phase())});
    }
  }
  if ((since_beat_ += passed) >= beat_interval_) beat();

  const std::scoped_lock lock(failure_mutex_);
  if (judges_) {
    judge(passed);
  } else if (own_failure_) {
    tell_all(fmt::format("{} {} {}", failed, own_failure_->status, own_failure_->message.substr(0, 4096)));
    own_failure_.reset();
  }
}

void Heartbeat::listen(Link& link) {
  try {
    while (const std::optional<std::string> message = link.socket.poll()) {
      link.silence = {};
      std::istringstream words(*message);
      std::string word;
      int number = 0;
      std::string rest;
      std::getline(words >> word >> number, rest, '\0');
      link.awaited = word == waiting ? number : -1;
      if (word == moving) standstill_ = {};
      if (word == ending) watchdog_.end(number, "");
      if (word == failed && !reported_)
        reported_ = {number, fmt::format("{}:{}", bootstrap_.name(link.rank), rest)};
    }
  } catch (const FabricError&) {
    link.open = false;
    if (leaving_) return;
    end({fabric_failed,
         fmt::format("{} died during {}. Look on that host for a signal, a crash or a lack of memory",
                     bootstrap_.name(link.rank), watchdog_.phase())});
  }
}

void Heartbeat::beat() {
  since_beat_ = {};
  const bool moved = moved_since_last_asked();
  if (moved) standstill_ = {};
  tell_all(moved ? fmt::format("{} 0", moving)
                 : fmt::format("{} {}", waiting, bootstrap_.activity().awaited()));
}

/// A rank's own work counts as moving, and so does a long message on a slow link.
bool Heartbeat::moved_since_last_asked() {
  const Activity& activity = bootstrap_.activity();
  const std::uint64_t progress = activity.progress();
  if (std::exchange(progress_, progress) != progress || !activity.waiting()) return true;
  const std::uint64_t bytes = tcp_bytes_moved(descriptors_);
  return std::exchange(tcp_bytes_, bytes) != bytes;
}

void Heartbeat::judge(Duration passed) {
  if (own_failure_) end(*own_failure_);
  // Another rank's error waits a moment: it may be one that all ranks have, or the echo of a death.
  if (reported_ && ++ticks_since_report_ > 2) end(*reported_);
  if ((standstill_ += passed) >= timeout_ + beat_interval_) {
    end({fabric_failed, fmt::format("no data has moved for {} s during {}{}. Check the links and firewalls "
                                    "between them, or raise --timeout",
                                    in_seconds(timeout_), watchdog_.phase(), who_waits_for_whom())});
  }
}

std::string Heartbeat::who_waits_for_whom() const {
  constexpr std::size_t enough = 600;
  std::string text;
  const auto add = [&](int rank, int awaited) {
    if (text.size() > enough) return;
    text += fmt::format("{} {} waits{}", text.empty() ? ":" : ",", bootstrap_.name(rank),
                        awaited < 0       ? " in MPI"
                        : awaited == rank ? " for its GPU"
                                          : " for " + bootstrap_.name(awaited));
  };
  add(bootstrap_.rank(), bootstrap_.activity().awaited());
  for (const Link& link : links_) add(link.rank, link.awaited);
  return text;
}

void Heartbeat::tell_all(const std::string& message) {
  for (Link& link : links_) {
    try {
      if (link.open) link.socket.send(message, 1ms);
    } catch (const FabricError&) {
      // Listening finds out what is wrong with that rank.
    }
  }
}

void Heartbeat::end(const Failure& failure) {
  // The others leave only after the message is out, as the launcher kills the job when the first one does.
  const Watchdog::Hook last = watchdog_.on_end([&] {
    if (bootstrap_.rank() == 0) tell_all(fmt::format("{} {}", ending, failure.status));
  });
  watchdog_.end(failure.status, failure.message);
}

}  // namespace fabmark::bootstrap
