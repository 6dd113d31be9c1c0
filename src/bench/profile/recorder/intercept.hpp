#pragma once

#include <functional>

#include "bench/profile/recorder/recorder.hpp"

// How each kind of MPI function is recorded. `next` is the function that does the work.
namespace fabmark::bench {

/// Null before MPI_Init and after MPI_Finalize.
inline Recorder* recorder = nullptr;

/// Marks a thread that is inside MPI. The calls that MPI, another tool or the recorder makes there are not
/// the program's.
class InsideMpi {
 public:
  InsideMpi() { is_inside = true; }
  InsideMpi(const InsideMpi&) = delete;
  InsideMpi& operator=(const InsideMpi&) = delete;
  ~InsideMpi() { is_inside = false; }

  static bool is_nested() { return is_inside; }
  static bool records() { return recorder != nullptr && !is_inside; }

 private:
  static inline thread_local bool is_inside = false;
};

int start_recording(const std::function<int()>& init);
int end_recording(int (*finalize)());

/// Makes the call, and gives `record` its start and its length if it succeeded.
int time_call(const auto& record, auto* next, auto... arguments) {
  if (!InsideMpi::records()) return next(arguments...);
  const InsideMpi inside;
  const Clock::time_point start = Clock::now();
  const int status = next(arguments...);
  const Duration time = Clock::now() - start;
  const std::unique_lock lock = recorder->lock();
  if (status == MPI_SUCCESS) record(start, time);
  return status;
}

template <Recording::Activity Recording::*Activity>
int timed(auto* next, auto... arguments) {
  return time_call([](Clock::time_point, Duration time) { recorder->add(Activity, time); }, next,
                   arguments...);
}

/// A program may poll millions of times a second, and two readings of the clock take longer than a poll. So
/// after a thread's first polls, one in a prime number is timed and stands for the others.
int polled(auto* next, auto... arguments) {
  constexpr std::uint32_t all_timed = 10'000;
  constexpr std::uint32_t period = 61;
  static thread_local std::uint64_t polls = 0;
  if (!InsideMpi::records()) return next(arguments...);
  if (++polls <= all_timed) return timed<&Recording::point_to_point>(next, arguments...);
  if (polls % period != 0) {
    const InsideMpi inside;
    return next(arguments...);
  }
  const auto record = [](Clock::time_point, Duration time) {
    recorder->add(&Recording::point_to_point, std::max(time - recorder->clock_cost(), Duration{}), period);
  };
  return time_call(record, next, arguments...);
}

/// A wait or, if it `Polls`, a test. Its arguments begin with a request, or with a count and so many.
template <bool Polls>
int completing(auto* next, auto first, auto second, auto... rest) {
  if (!InsideMpi::records() || !recorder->has_pending_collectives())
    return Polls ? polled(next, first, second, rest...)
                 : timed<&Recording::point_to_point>(next, first, second, rest...);
  std::span<const MPI_Request> requests;
  if constexpr (std::is_pointer_v<decltype(first)>) {
    requests = {first, first != nullptr ? 1U : 0U};
  } else {
    requests = {second, second != nullptr ? static_cast<std::size_t>(std::max(first, 0)) : 0};
  }
  const std::vector before(requests.begin(), requests.end());
  const auto record = [&](Clock::time_point, Duration time) {
    recorder->add_completion(before, requests, time);
  };
  return time_call(record, next, first, second, rest...);
}

/// Its arguments end with the communicator, and then the request if it is `Nonblocking`.
template <coll::Collective Kind, bool Uneven, bool Nonblocking>
int collective(auto* next, auto... arguments) {
  const auto record = [&](Clock::time_point start, Duration time) {
    const std::tuple all(arguments...);
    constexpr std::size_t last = sizeof...(arguments) - 1;
    Recorder::Ranks* const ranks = recorder->ranks_of(std::get < Nonblocking ? last - 1 : last > (all));
    if (ranks == nullptr) return recorder->add(&Recording::other_collectives, time);
    CallArguments call = describe_call<Kind, Uneven>(ranks->rank, ranks->size, all);
    call.form.nonblocking = Nonblocking;
    const MPI_Request* request = nullptr;
    if constexpr (Nonblocking) request = std::get<last>(all);
    recorder->add_collective(*ranks, call, start, time, request);
  };
  return time_call(record, next, arguments...);
}

}  // namespace fabmark::bench
