#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/p2p/loops/loop.hpp"
#include "bench/p2p/options.hpp"

namespace fabmark::bench {

/// The way from a bootstrap to a running loop, which is the same for both sides. Rank i of the first half is
/// the client of rank i of the second, and all ranks open their sessions together.
class Session {
 public:
  Session(bootstrap::Bootstrap& bootstrap, Watchdog& watchdog, const TwoHostOptions& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Opens the fastest provider that carries a message between the sides. `max_memory` bounds this side's
  /// buffers.
  void open(const RunConfig& config, std::optional<std::uint64_t> max_memory);

  /// Agrees on the end of the run, and closes the endpoint.
  void close(const Bye& own);

  const Control& control() const { return control_; }

  /// Its config's `largest` is cut to the endpoints' limit.
  Channel& channel() const { return *channel_; }
  Loop& loop() const { return *loop_; }

  const Host& peer() const { return peer_; }
  const std::string& peer_ip() const { return peer_ip_; }
  std::string own_ip() const;

  /// This side's card or interface, and the peer's if it has another name.
  const std::string& domains() const { return domains_; }
  std::uint64_t longest_message() const { return longest_message_; }

  /// Whether both sides can run only on the same core.
  bool shares_one_core() const;

  /// Why each faster provider was passed over.
  const std::vector<std::string>& passed_over() const { return passed_over_; }

 private:
  std::string attempt(const transport::Provider& provider, const RunConfig& config, Duration timeout);
  BufferSizes checked_buffer_sizes() const;
  void connect(const Opened& theirs, const BufferSizes& sizes, Duration timeout);
  void close_channel();

  bootstrap::Bootstrap& bootstrap_;
  Watchdog& watchdog_;
  const TwoHostOptions& options_;
  Side side_;
  int peer_rank_;
  Control control_;
  Host peer_;
  std::atomic<bool> same_machine_ = false;
  std::atomic<bool> peer_may_map_ = false;
  Duration timeout_{};  // the user's
  std::optional<std::uint64_t> max_memory_;
  std::string peer_ip_;
  std::string domains_;
  std::uint64_t longest_message_ = 0;
  std::vector<std::string> passed_over_;
  std::unique_ptr<compute::Device> device_;
  std::unique_ptr<Channel> channel_;
  std::unique_ptr<Loop> loop_;
  Watchdog::Hook cleanup_;
};

}  // namespace fabmark::bench
