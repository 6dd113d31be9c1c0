#pragma once

#include <mutex>
#include <optional>

#include "bootstrap/heartbeat.hpp"
#include "bootstrap/socket.hpp"
#include "bootstrap/wire.hpp"

namespace fabmark::bootstrap {

/// The bootstrap of a client (rank 0) and a server (rank 1), over the TCP connection between them. It carries
/// only the messages of wire.hpp. A side that fails tells the other why.
class SocketBootstrap final : public Bootstrap {
 public:
  /// With `quiet`, this side leaves its failures for the other to print.
  SocketBootstrap(Socket socket, int rank, Duration timeout, bool quiet = false)
      : Bootstrap(rank, 2, timeout), socket_(std::move(socket)), quiet_(quiet) {}

  std::string name(int rank) const override;
  void learn_host(int rank, const std::string& host) override;
  std::string address(int rank) const override { return end_of(rank).ip; }
  std::uint64_t host_id(int rank) const override;

  void send(int /*to*/, std::string_view bytes) override { send_within(bytes, timeout()); }
  std::string receive(int from) override;
  std::string broadcast(std::string_view bytes, int root) override { return allgather(bytes)[root]; }
  std::vector<std::string> allgather(std::string_view bytes) override;
  void barrier() override;

  /// The peer gets the error from abort().
  void together(const std::function<void()>& local) override { local(); }

  void start_heartbeat(Watchdog& watchdog) override;
  void allow_leaving() override { leaving_ = true; }

  /// The watchdog's thread may call it too, with a UsageError.
  [[noreturn]] void abort(const std::exception& error) override;
  void hang_up() override;
  std::string describe_stall(std::string_view /*waits*/) const override {
    return quiet_ ? "" : describe_silence();
  }

 private:
  int peer() const { return 1 - rank(); }
  const SocketAddress& end_of(int which) const {
    return which == rank() ? socket_.own_address() : socket_.peer_address();
  }
  void send_within(std::string_view bytes, Duration limit);
  void await_failure();
  std::string describe_hang_up() const;
  std::string describe_silence(std::string_view on_card = "") const;
  [[noreturn]] void end(const Failure& failure) const;

  Socket socket_;
  std::mutex send_mutex_;
  bool quiet_;
  std::atomic<bool> leaving_ = false;
  std::optional<Failure> peer_failure_;
  mutable std::mutex host_mutex_;
  std::string peer_host_;
  Watchdog* watchdog_ = nullptr;
  Watchdog::Hook hang_up_check_;
  std::optional<Heartbeat> heartbeat_;
};

}  // namespace fabmark::bootstrap
