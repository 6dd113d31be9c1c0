#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "compute/device/device.hpp"
#include "transport/atomic.hpp"
#include "transport/requirement.hpp"
#include "util/clock.hpp"

namespace fabmark::bench {

enum class Side { client, server };
enum class Benchmark { pingpong, bandwidth, rma, atomic };
enum class Pattern { window, stream, latency, pingpong, poll };
enum class RmaOp { write, read, writedata };
enum class Completion { queue, counter };
enum class Wait { spin, sread, yield, fd };

constexpr auto names_of(Side) { return std::array{"client", "server"}; }
constexpr auto names_of(Benchmark) { return std::array{"pingpong", "bandwidth", "rma", "atomic"}; }
constexpr auto names_of(Pattern) { return std::array{"window", "stream", "latency", "pingpong", "poll"}; }
constexpr auto names_of(RmaOp) { return std::array{"write", "read", "writedata"}; }
constexpr auto names_of(Completion) { return std::array{"queue", "counter"}; }
constexpr auto names_of(Wait) { return std::array{"spin", "sread", "yield", "fd"}; }

inline constexpr std::uint64_t max_window = 65536;
inline constexpr std::uint64_t max_streams = 256;

/// What fabtests' options choose, beyond those that are fabmark's own too.
struct FabtestsChoices {
  transport::Hints hints;
  bool fi_more = false;        ///< --use-fi-more
  bool late_receives = false;  ///< -r: a side posts its receives only once its sends are complete
  bool forks = false;          ///< -K
  bool hmem = false;           ///< -H: ask for FI_HMEM although the buffers are on the host

  void fields(auto& wire) { wire(hints, fi_more, late_receives, forks, hmem); }
};

/// What both sides of a two-host run must know before they open their endpoints.
struct RunConfig {
  Benchmark benchmark = Benchmark::pingpong;
  Pattern pattern = Pattern::window;
  RmaOp rma_op = RmaOp::write;
  transport::EndpointType endpoint = transport::EndpointType::rdm;
  Completion completion = Completion::queue;
  Wait wait = Wait::spin;
  compute::Memory memory = compute::Memory::host;
  bool tagged = false;
  bool bidirectional = false;
  bool delivery_complete = false;
  std::uint64_t window = 64;
  std::uint64_t burst = 1;
  std::optional<std::uint64_t> inject;  ///< without it, the provider's limit
  std::uint64_t largest = 0;            ///< of the sizes that will be run
  std::uint64_t streams = 1;            ///< on each side; 0 is one for each rail
  std::uint64_t rate = 0;               ///< bit/s of all streams together; 0 is as fast as they go
  FabtestsChoices fabtests;
  Duration server_timeout = longest_timeout;  ///< the server ends a longer silence, whatever the client asks

  /// Whether a side sleeps while it waits.
  bool sleeps() const { return wait == Wait::sread || wait == Wait::fd; }

  /// Whether the sides send in turn.
  bool takes_turns() const { return pattern == Pattern::pingpong || pattern == Pattern::poll; }

  bool sends_messages() const {
    return benchmark == Benchmark::pingpong || benchmark == Benchmark::bandwidth;
  }
  bool is_rma(RmaOp op) const { return benchmark == Benchmark::rma && rma_op == op; }

  /// Whether the server's only part is to keep its provider running.
  bool one_sided() const {
    return benchmark == Benchmark::atomic || is_rma(RmaOp::read) ||
           (is_rma(RmaOp::write) && pattern == Pattern::latency);
  }

  /// Transfers that a side starts before it waits.
  std::uint64_t group() const { return takes_turns() ? burst : pattern == Pattern::latency ? 1 : window; }

  /// Whether payload leaves this side's memory.
  bool is_source(Side side) const {
    return takes_turns() || bidirectional || (side == Side::client) != is_rma(RmaOp::read);
  }
};

/// One row of a run.
struct RunPoint {
  std::uint64_t bytes = 0;
  transport::AtomicKind atomic;
  bool one_at_a_time = false;  ///< atomics measure latency and rate over one connection
};

constexpr Side other(Side side) { return side == Side::client ? Side::server : Side::client; }

/// Throws a UsageError that names the options which cannot go together.
void validate(const RunConfig& config);

transport::Requirement requirement_of(const RunConfig& config);

}  // namespace fabmark::bench
