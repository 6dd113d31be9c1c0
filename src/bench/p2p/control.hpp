#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "bench/p2p/loops/channel.hpp"
#include "bench/p2p/protocol.hpp"
#include "bootstrap/socket.hpp"
#include "util/watchdog.hpp"

namespace fabmark::bench {

/// The control connection, and the end of a run that fails: it tells the peer why, or finds out from the
/// peer. It also keeps the watchdog on the peer, for when libfabric never returns from a call.
class Control {
 public:
  struct Options {
    Side side;
    Duration timeout;
    bool quiet = false;  ///< failures are left for the peer to print
  };

  Control(bootstrap::Socket socket, Watchdog& watchdog, const Options& options);

  void send(const ControlMessage& message);

  /// `idle` runs every millisecond of the wait.
  ControlMessage receive_any(const std::function<void()>& idle = {});

  template <class Expected>
  Expected receive(const std::function<void()>& idle = {}) {
    return expect<Expected>(receive_any(idle));
  }

  template <class Expected>
  static Expected expect(ControlMessage message) {
    if (auto* body = std::get_if<Expected>(&message)) return std::move(*body);
    throw FabricError("a control message came out of turn");
  }

  /// Both sides send theirs and get the other's.
  template <class Body>
  Body exchange(const Body& own, const std::function<void()>& idle = {}) {
    send(own);
    return receive<Body>(idle);
  }

  /// Runs `body`. If it throws, this ends the process with the reason, and without closing what `body` has
  /// left open, as a provider may wait for a dead peer there.
  void guard(const std::function<void()>& body);

  /// From now on the peer may hang up.
  void expect_hang_up() { finished_ = true; }

  void set_peer_name(const std::string& name);

  /// "server node1 (10.0.0.1:9228)".
  std::string peer() const;

  Duration timeout() const { return timeout_; }
  void set_timeout(Duration timeout) { timeout_ = timeout; }

  Side side() const { return side_; }
  const bootstrap::Socket& socket() const { return socket_; }
  Watchdog& watchdog() const { return watchdog_; }
  Pulse& pulse() { return pulse_; }

 private:
  void watch();
  std::optional<Failure> parting_words();
  std::string account_of_hang_up() const;
  std::string account_of_silence() const;
  [[noreturn]] void end(ExitStatus status, const std::string& message);

  bootstrap::Socket socket_;
  Watchdog& watchdog_;
  Side side_;
  bool quiet_;
  std::atomic<Duration> timeout_;
  std::atomic<bool> finished_ = false;
  std::optional<Failure> peer_failure_;
  mutable std::mutex name_mutex_;
  std::string peer_name_;
  Pulse pulse_;

  // The watchdog's own.
  std::uint64_t seen_beats_ = 0;
  Duration stuck_for_{};
  Duration gone_for_{};
  Watchdog::Hook watching_;
};

}  // namespace fabmark::bench
