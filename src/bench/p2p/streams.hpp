#pragma once

#include <sched.h>

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bench/p2p/loops/loop.hpp"
#include "bench/p2p/protocol.hpp"

namespace fabmark::bench {

/// One side of a stream: a channel and its loop, and the core of the thread that runs it.
struct Stream {
  bootstrap::Activity activity;  ///< its own, since threads that shared one would slow each other
  std::unique_ptr<Channel> channel;
  std::unique_ptr<Loop> loop;
  cpu_set_t core{};
  std::vector<std::string> domains;   ///< of this stream on every rank
  std::uint64_t longest_message = 0;  ///< that all ranks allow
  Hook watch;                         ///< from watch_stream, unless this is the run's only stream
  Hook idling;                        ///< keeps the provider running while the bootstrap waits
  Hook quiet_time;                    ///< lets such a wait go on while data moves
};

using Streams = std::deque<Stream>;

/// Ends the process if the stream stays inside one call of libfabric for the bootstrap's timeout. The
/// heartbeat sees only the main thread, and a stream's own deadlines cannot end a call that never returns.
Watchdog::Hook watch_stream(bootstrap::Activity& stream, bootstrap::Bootstrap& bootstrap, Watchdog& watchdog);

/// Runs one batch on each stream, all at once, and throws the first error. A single one runs on this thread.
std::vector<Totals> run_streams(Streams& streams, std::span<const Run> runs, Histogram& samples);

}  // namespace fabmark::bench
