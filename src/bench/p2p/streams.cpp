#include "bench/p2p/streams.hpp"

#include <atomic>
#include <exception>
#include <thread>
#include <utility>

#include "bench/p2p/stream_cores.hpp"

namespace fabmark::bench {

Watchdog::Hook watch_stream(bootstrap::Activity& stream, bootstrap::Bootstrap& bootstrap,
                            Watchdog& watchdog) {
  return watchdog.on_tick([&, progress = stream.progress(), stuck = Duration()]() mutable {
    if (bootstrap.activity().peer_gone) stream.peer_gone = true;
    const bool moved = std::exchange(progress, stream.progress()) != progress || !stream.waiting();
    stuck = moved ? Duration() : stuck + Watchdog::tick;
    if (stuck <= bootstrap.timeout() + std::chrono::seconds(1)) return;
    fail<FabricError>("a call of libfabric has not returned for {} s during {}: the peer may be frozen",
                      in_seconds(bootstrap.timeout()), watchdog.phase());
  });
}

std::vector<Totals> run_streams(Streams& streams, std::span<const Run> runs, Histogram& samples) {
  if (streams.size() == 1) return {streams[0].loop->run(runs[0].point, runs[0].batch, samples)};

  std::vector<Totals> totals(streams.size());
  std::deque<Histogram> own_samples(streams.size());
  std::atomic<std::size_t> starting = streams.size();
  std::atomic<std::size_t> running = streams.size();
  std::atomic<bool> failed = false;
  std::exception_ptr first_error;

  const auto stop_all = [&] {
    if (!failed.exchange(true)) first_error = std::current_exception();
    for (Stream& stream : streams) stream.activity.peer_gone = true;
  };
  const auto run = [&](std::size_t i) {
    try {
      bind_thread(streams[i].core);
      Histogram mine = samples.empty_like();  // made here, so that it is in this core's memory
      for (--starting; starting > 0 && !failed;) std::this_thread::yield();
      totals[i] = streams[i].loop->run(runs[i].point, runs[i].batch, mine);
      own_samples[i] = std::move(mine);
      // The peer may still need this stream's provider for the last transfers.
      for (--running; running > 0 && !failed; std::this_thread::sleep_for(std::chrono::microseconds(100)))
        streams[i].loop->idle();
    } catch (...) {
      stop_all();
    }
  };
  {
    std::vector<std::jthread> threads;
    try {
      for (std::size_t i = 0; i < streams.size(); ++i) threads.emplace_back(run, i);
    } catch (const std::system_error&) {
      stop_all();
    }
  }
  if (first_error) std::rethrow_exception(first_error);
  for (const Histogram& each : own_samples) samples.merge(each);
  return totals;
}

}  // namespace fabmark::bench
