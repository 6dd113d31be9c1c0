#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "bootstrap/bootstrap.hpp"
#include "bootstrap/socket.hpp"

namespace fabmark::bootstrap {

/// Ends a run from the watchdog's thread, with one message that names the cause, when a rank dies, freezes or
/// fails, or nothing moves. That works even if the main thread never returns from MPI or libfabric.
///
/// When one rank freezes, all others wait, mostly for healthy neighbours. So each rank's watchdog reports to
/// rank 0's over a socket of their own, and rank 0 sees which rank has fallen silent.
class Heartbeat {
 public:
  /// `sockets` as from connect_to_rank_0. With none, a rank times only its own waits.
  Heartbeat(Bootstrap& bootstrap, Watchdog& watchdog, std::vector<Socket> sockets = {});

  /// Ends all ranks with this error.
  [[noreturn]] void abort(const std::exception& error);

  /// From now on a closed socket is no death.
  void allow_leaving() { leaving_ = true; }

 private:
  struct Ending {
    int status;
    std::string message;
  };

  struct Peer {
    int rank;
    Socket socket;
    Duration silence{};
    int awaited = -1;
    std::string remark;
    bool open = true;
  };

  /// At least five ticks, so that one late tick does not count as silence.
  Duration timeout() const { return std::max<Duration>(bootstrap_.timeout(), 5 * Watchdog::tick); }
  Duration interval() const { return std::min<Duration>(timeout() / 8, std::chrono::seconds(1)); }

  void tick();
  void listen(Peer& peer);
  void beat();
  void judge(Duration passed);
  std::string who_waits_for_whom() const;
  void tell_all(const std::string& message);
  [[noreturn]] void end(const Ending& failure);

  Bootstrap& bootstrap_;
  Watchdog& watchdog_;
  bool judges_;  // true on rank 0, and on a rank without sockets
  std::atomic<bool> leaving_ = false;

  std::mutex failure_mutex_;
  std::optional<Ending> own_failure_;

  // Only the watchdog's thread uses these.
  std::vector<Peer> peers_;
  std::vector<int> unrelated_;  // sorted descriptors whose traffic is no progress
  Clock::time_point last_tick_ = Clock::now();
  Duration since_beat_{};
  Duration standstill_{};
  std::uint64_t progress_ = 0;
  std::optional<Ending> reported_;
  int ticks_since_report_ = 0;

  Watchdog::Hook on_tick_;
};

}  // namespace fabmark::bootstrap
