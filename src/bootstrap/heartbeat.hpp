#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "bootstrap/mpi_bootstrap.hpp"
#include "bootstrap/socket.hpp"
#include "util/error.hpp"
#include "util/watchdog.hpp"

namespace fabmark::bootstrap {

/// Ends the whole job, with one message that names the cause, when a rank dies, freezes or fails, or nothing
/// moves.
///
/// When one rank freezes, all others wait, mostly for innocent neighbours and perhaps inside MPI. So each
/// rank's watchdog reports to rank 0's over a socket of their own, and rank 0 sees which rank has fallen
/// silent.
class Heartbeat {
 public:
  /// `sockets` as from connect_to_rank_0. With none, a rank can only time its own waits.
  Heartbeat(MpiBootstrap& bootstrap, Watchdog& watchdog, Duration timeout, std::vector<Socket> sockets);

  /// Ends all ranks with this error.
  [[noreturn]] void fail(const std::exception& error);

  /// From now on ranks may leave.
  void allow_leaving() { leaving_ = true; }

 private:
  struct Failure {
    int status;
    std::string message;
  };

  struct Link {
    int rank;
    Socket socket;
    Duration silence{};
    int awaited = -1;
    bool open = true;
  };

  void tick();
  void listen(Link& link);
  void beat();
  void judge(Duration passed);
  bool moved_since_last_asked();
  std::string who_waits_for_whom() const;
  void tell_all(const std::string& message);
  [[noreturn]] void end(const Failure& failure);

  MpiBootstrap& bootstrap_;
  Watchdog& watchdog_;
  Duration timeout_;
  Duration beat_interval_;
  bool judges_;  // rank 0, or a rank on its own
  std::atomic<bool> leaving_ = false;

  std::mutex failure_mutex_;
  std::optional<Failure> own_failure_;

  // Only the watchdog's thread uses these.
  std::vector<Link> links_;
  std::vector<int> descriptors_;
  Clock::time_point last_tick_ = Clock::now();
  Duration since_beat_{};
  Duration standstill_{};
  std::uint64_t progress_ = 0;
  std::uint64_t tcp_bytes_ = 0;
  std::optional<Failure> reported_;
  int ticks_since_report_ = 0;

  Watchdog::Hook on_tick_;
};

}  // namespace fabmark::bootstrap
