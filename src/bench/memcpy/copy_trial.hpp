#pragma once

#include <span>

#include "bench/harness/trial.hpp"
#include "compute/cpu/kernel.hpp"
#include "util/memory.hpp"
#include "util/names.hpp"

namespace fabmark::bench {

enum class CopyVariant { memcpy, parallel_copy, threads_always, cast, add };

constexpr auto names_of(CopyVariant) {
  return std::array{"memcpy", "parallel-copy", "threads-always", "cast", "add"};
}

struct CopyTask {
  CopyVariant variant;
  DataType from;
  DataType to;
};

/// The memory that all trials share, so that the placement of its pages favours none of them.
struct CopyArrays {
  CopyArrays(std::span<const CopyTask> tasks, std::size_t source_bytes);

  Pages left;
  Pages right;
  Pages target;
};

class CopyTrial : public Trial {
 public:
  /// `bytes` of one source. A cast or an add takes the whole elements in them.
  CopyTrial(const CopyTask& task, compute::Threads threads, std::size_t bytes, CopyArrays& arrays);

  Totals run(const Batch& batch, Histogram& samples) override;
  void describe(const Totals& totals, Result& row) const override;

 private:
  bool copies_bytes() const { return task_.variant < CopyVariant::cast; }
  void fill();
  void touch_arrays();
  Duration time(std::uint64_t calls);
  std::uint64_t count_wrong() const;

  CopyTask task_;
  compute::Threads threads_;
  compute::Kernel kernel_;
  std::size_t bytes_;
  std::size_t count_;
  std::span<std::byte> left_;
  std::span<std::byte> right_;
  std::span<std::byte> target_;
  std::size_t fills_ = 0;
};

}  // namespace fabmark::bench
