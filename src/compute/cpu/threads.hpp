#pragma once

#include <cstddef>
#include <functional>

namespace fabmark::compute {

/// How a large copy or reduction is shared among OpenMP threads.
struct Threads {
  /// Threads can pay from 256 KiB on. But while the data still fits in the caller's cache, they lose if they
  /// have to be woken or do not share that cache.
  static constexpr std::size_t usual_threshold = std::size_t{16} << 20;

  int count = 1;
  std::size_t threshold = 0;  ///< bytes of one target, from which the threads are used

  bool share(std::size_t bytes) const { return bytes >= threshold && count > 1; }
};

/// The cores that this process is bound to, divided among the ranks that are bound to the same ones, and no
/// more than OMP_NUM_THREADS. The threshold is FABMARK_PARALLEL_COPY_SIZE if that is set.
Threads default_threads(int ranks_sharing_these_cores = 1);

/// Calls `work` with each number below `count`, on as many threads.
void on_threads(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace fabmark::compute
