#include "bootstrap/heartbeat.hpp"

#include <poll.h>

#include <algorithm>
#include <sstream>
#include <thread>
#include <utility>

#include "util/text.hpp"

namespace fabmark::bootstrap {
namespace {

using namespace std::chrono_literals;

constexpr int fabric_failed = static_cast<int>(ExitStatus::fabric_failed);

// A message is one of these words, a number, and the rest of the line.
constexpr const char* moving = "moving";    // 0
constexpr const char* waiting = "waiting";  // for this rank, and a remark
constexpr const char* failed = "failed";    // with this status, and why
constexpr const char* ending = "ending";    // with this status, which rank 0 has explained

/// " over eth0", or nothing for a socket that stays on this host.
std::string over_interface_of(const Socket& socket) {
  const std::vector<InterfaceAddress> all = outward_interfaces();
  const auto used = std::ranges::find(all, socket.own_address().ip, &InterfaceAddress::ip);
  return used != all.end() ? " over " + used->name : "";
}

/// What a message says after the rank that this one waits for.
std::string remark_on_wait(const Activity& activity) {
  return activity.over(activity.awaited().rail) + descriptor_shortage();
}

}  // namespace

Heartbeat::Heartbeat(Bootstrap& bootstrap, Watchdog& watchdog, std::vector<Socket> sockets)
    : bootstrap_(bootstrap),
      watchdog_(watchdog),
      judges_(bootstrap.rank() == 0 || sockets.empty()),
      unrelated_(watchdog.inherited_descriptors()) {
  for (Socket& socket : sockets) {
    unrelated_.push_back(socket.fd());
    peers_.push_back({bootstrap.rank() == 0 ? static_cast<int>(peers_.size()) + 1 : 0, std::move(socket)});
  }
  std::ranges::sort(unrelated_);
  on_tick_ = watchdog.on_tick([this] { tick(); });
}

void Heartbeat::abort(const std::exception& error) {
  Ending failure{static_cast<int>(exit_status_for(error)), message_of(error)};
  if (failure.status == fabric_failed) failure.message += fmt::format(" (during {})", watchdog_.phase());
  {
    const std::scoped_lock lock(failure_mutex_);
    own_failure_ = failure;
  }
  // The watchdog sends the error to rank 0, which ends the job. If it has not by then, this rank does.
  std::this_thread::sleep_for(1500ms);
  watchdog_.end(failure.status, fmt::format("{}: {}", bootstrap_.name(bootstrap_.rank()), failure.message));
}

void Heartbeat::tick() {
  // The step is capped, so that time for which the whole job was suspended does not count as silence.
  const Clock::time_point now = Clock::now();
  const Duration passed = std::min<Duration>(now - std::exchange(last_tick_, now), 3 * Watchdog::tick);

  std::vector<pollfd> events;
  events.reserve(peers_.size());
  for (const Peer& peer : peers_) events.push_back({peer.open ? peer.socket.fd() : -1, POLLIN, 0});
  poll(events.data(), events.size(), 0);
  for (std::size_t i = 0; i < peers_.size(); ++i) {
    Peer& peer = peers_[i];
    peer.silence += passed;
    if (events[i].revents != 0) listen(peer);
    if (peer.open && peer.silence >= timeout()) {
      end({fabric_failed,
           fmt::format("{} has been silent for {} s during {}: it is frozen, or the link to it{} is "
                       "down. Check that host, or raise --timeout",
                       bootstrap_.name(peer.rank), in_seconds(timeout()), watchdog_.phase(),
                       over_interface_of(peer.socket))});
    }
  }
  since_beat_ += passed;
  if (since_beat_ >= interval()) beat();

  const std::scoped_lock lock(failure_mutex_);
  if (judges_) {
    judge(passed);
  } else if (own_failure_) {
    tell_all(fmt::format("{} {} {}", failed, own_failure_->status, own_failure_->message.substr(0, 4096)));
    own_failure_.reset();
  }
}

void Heartbeat::listen(Peer& peer) {
  try {
    while (const std::optional<std::string> message = peer.socket.poll()) {
      peer.silence = {};
      std::istringstream words(*message);
      std::string word;
      int number = 0;
      std::string rest;
      std::getline(words >> word >> number, rest, '\0');
      peer.awaited = word == waiting ? number : -1;
      peer.remark = word == waiting ? rest : "";
      if (word == moving) standstill_ = {};
      if (word == ending) watchdog_.end(number, "");
      if (word == failed && !reported_)
        reported_ = {number, fmt::format("{}:{}", bootstrap_.name(peer.rank), rest)};
    }
  } catch (const FabricError&) {
    peer.open = false;
    if (leaving_) return;
    end({fabric_failed,
         fmt::format("{} died during {}. Look on that host for a signal, a crash or a lack of memory",
                     bootstrap_.name(peer.rank), watchdog_.phase())});
  }
}

/// A rank's own work counts as moving, and so does a long message on a slow link.
void Heartbeat::beat() {
  const Activity& activity = bootstrap_.activity();
  const std::uint64_t progress = activity.progress();
  const bool moved =
      std::exchange(progress_, progress) != progress || !activity.waiting() ||
      tcp_quiet_time([this](int fd) { return !std::ranges::binary_search(unrelated_, fd); }) < since_beat_;
  since_beat_ = {};
  if (moved) standstill_ = {};
  tell_all(moved ? fmt::format("{} 0", moving)
                 : fmt::format("{} {}{}", waiting, activity.awaited().rank, remark_on_wait(activity)));
}

void Heartbeat::judge(Duration passed) {
  if (own_failure_) end(*own_failure_);
  // Another rank's error is held back for two ticks. Rank 0 may have the same error, or may find a dead rank
  // that caused it.
  if (reported_ && ++ticks_since_report_ > 2) end(*reported_);
  standstill_ += passed;
  if (standstill_ >= timeout() + interval()) {
    end({fabric_failed, bootstrap_.describe_stall(who_waits_for_whom())});
  }
}

std::string Heartbeat::who_waits_for_whom() const {
  constexpr std::size_t enough = 600;
  std::string text;
  const auto add = [&](int rank, int awaited, const std::string& remark) {
    const std::string what = awaited < 0       ? "in MPI"
                             : awaited == rank ? "for its GPU"
                                               : "for " + bootstrap_.name(awaited);
    if (text.size() < (remark.empty() ? enough : 2 * enough))
      append_item(text, ", ", bootstrap_.name(rank) + " waits " + what + remark);
  };
  add(bootstrap_.rank(), bootstrap_.activity().awaited().rank, remark_on_wait(bootstrap_.activity()));
  for (const Peer& peer : peers_) add(peer.rank, peer.awaited, peer.remark);
  return text;
}

void Heartbeat::tell_all(const std::string& message) {
  for (Peer& peer : peers_) {
    try {
      if (peer.open) peer.socket.send(message, 1ms);
    } catch (const FabricError&) {
      // The next listen() finds out what is wrong with that rank.
    }
  }
}

void Heartbeat::end(const Ending& failure) {
  // The others leave only after the message is out, as the launcher kills the job when the first one does.
  const Watchdog::Hook last = watchdog_.on_end([&] {
    if (bootstrap_.rank() == 0) tell_all(fmt::format("{} {}", ending, failure.status));
  });
  watchdog_.end(failure.status, failure.message);
}

}  // namespace fabmark::bootstrap
