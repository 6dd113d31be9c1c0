#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/p2p/control.hpp"
#include "bench/p2p/loops/loop.hpp"
#include "bench/p2p/options.hpp"

namespace fabmark::bench {

/// The way from a control connection to a running loop, which is the same for both sides: they settle on the
/// fastest provider that both have and that carries a message between them.
class Session {
 public:
  Session(Control& control, const TwoHostOptions& options) : control_(control), options_(options) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// `max_memory` bounds this side's buffers.
  void meet(const RunConfig& config, std::optional<std::uint64_t> max_memory);

  /// Agrees on the end of the run, and closes the endpoint.
  void part(const Bye& own);

  /// Its plan's `largest` is cut to the endpoints' limit.
  Channel& channel() const { return *channel_; }
  Loop& loop() const { return *loop_; }

  const Host& peer() const { return peer_; }
  const std::string& peer_ip() const { return peer_ip_; }
  std::string own_ip() const;
  std::uint64_t longest_message() const { return longest_message_; }

  /// Why each faster provider was passed over.
  const std::vector<std::string>& passed_over() const { return passed_over_; }

 private:
  std::string attempt(const transport::Provider& provider, const RunConfig& config,
                      std::optional<std::uint64_t> max_memory);
  void connect(const Opened& theirs, std::optional<std::uint64_t> max_memory);
  void close();

  Control& control_;
  const TwoHostOptions& options_;
  Host peer_;
  std::atomic<bool> same_machine_ = false;
  std::atomic<bool> peer_may_map_ = false;
  Duration timeout_{};
  std::string peer_ip_;
  std::uint64_t longest_message_ = 0;
  std::vector<std::string> passed_over_;
  std::unique_ptr<compute::Device> device_;
  std::unique_ptr<Channel> channel_;
  std::unique_ptr<Loop> loop_;
  Watchdog::Hook tidy_;
};

}  // namespace fabmark::bench
