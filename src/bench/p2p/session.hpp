#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "bench/p2p/memory_budget.hpp"
#include "bench/p2p/options.hpp"
#include "bench/p2p/streams.hpp"
#include "bootstrap/negotiation.hpp"

namespace fabmark::bench {

/// Sets up one side of a run: it agrees on a provider with the peer, and opens a channel and a loop for each
/// stream. Rank i of the first half is the client of rank i of the second, and all ranks open their sessions
/// together.
class Session {
 public:
  Session(bootstrap::Bootstrap& bootstrap, Watchdog& watchdog, const TwoHostOptions& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Opens the streams on the fastest provider that carries a message between the sides.
  void open(const RunConfig& config);

  /// Agrees on the end of the run, and closes the endpoints.
  void close(const Bye& own);

  const Control& control() const { return control_; }
  const MemoryBudget& memory() const { return memory_; }

  /// The first stream's channel. Its config's `largest` is cut to the endpoints' limit.
  Channel& channel() const { return *streams_.front().channel; }
  Loop& loop() const { return *streams_.front().loop; }
  Streams& streams() { return streams_; }

  Side side() const { return side_; }
  std::size_t pairs() const { return static_cast<std::size_t>(bootstrap_.size() / 2); }
  std::size_t pair() const { return static_cast<std::size_t>(bootstrap_.rank()) % pairs(); }
  std::size_t all_streams() const { return pairs() * streams_.size(); }

  /// For one of all_streams(): "stream 1 on mlx5_1", and between which ranks if there are several pairs.
  std::string stream_name(std::size_t index) const;

  const Host& peer() const { return peer_; }
  const std::string& peer_ip() const { return peer_ip_; }
  std::string own_ip() const;

  /// The cards or interfaces of all streams and ranks, each name once.
  std::string domains() const;
  std::uint64_t longest_message() const;

  /// Whether both sides can run only on the same core.
  bool shares_one_core() const { return shares_one_core_; }

  /// Whether the streams on some machine outnumber its cores.
  bool oversubscribed() const { return oversubscribed_; }

  /// Why each faster provider was passed over.
  const std::vector<bootstrap::PassedOver>& passed_over() const { return passed_over_; }

 private:
  void meet_peer(const RunConfig& config);
  bootstrap::ProviderRequest request_for(const RunConfig& config);
  std::string add_stream(const transport::Provider& provider, const RunConfig& config, Duration timeout);
  std::string attempt(const transport::Provider& provider, const RunConfig& config, Duration timeout);
  BufferSizes checked_buffer_sizes() const;
  std::uint64_t streams_to_come(const RunConfig& config) const;
  void connect(const Opened& theirs, const BufferSizes& sizes, Duration timeout);
  void divide_cores_and_rate(const RunConfig& config);
  void close_last_stream();

  bootstrap::Bootstrap& bootstrap_;
  Watchdog& watchdog_;
  const TwoHostOptions& options_;
  Side side_;
  int peer_rank_;
  Control control_;
  MemoryBudget memory_;
  Host peer_;
  std::atomic<bool> same_machine_ = false;
  std::atomic<bool> peer_may_map_ = false;
  Duration timeout_{};  // --timeout, without the allowance for large messages
  std::string peer_ip_;
  bool several_rails_ = false;
  bool shares_one_core_ = false;
  bool oversubscribed_ = false;
  std::size_t sharers_ = 0;       // ranks on this machine with this one's binding, itself included
  std::vector<cpu_set_t> cores_;  // for the streams; none if a client and a server have only one
  std::size_t usable_cores_ = 0;
  std::vector<bootstrap::PassedOver> passed_over_;
  std::unique_ptr<compute::Device> device_;
  Streams streams_;
  Watchdog::Hook cleanup_;
};

}  // namespace fabmark::bench
