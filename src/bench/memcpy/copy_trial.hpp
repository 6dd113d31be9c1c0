#pragma once

#include <map>
#include <span>
#include <string>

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
  compute::Threads threads;
};

/// The memory that all trials share, so that none is luckier with its pages than another.
struct CopyArrays {
  CopyArrays(std::span<const CopyTask> tasks, std::size_t source_bytes);

  Pages left;
  Pages right;
  Pages target;
};

class CopyTrial : public Trial {
 public:
  /// `bytes` of one source. A cast or an add takes the whole elements in them.
  CopyTrial(const CopyTask& task, std::size_t bytes, CopyArrays& arrays);

  Tally run(const Batch& batch, Histogram& samples) override;
  void describe(const Tally& tally, Result& row) const override;

 private:
  bool copies_bytes() const { return task_.variant < CopyVariant::cast; }
  void fill();
  void take_into_own_cache();
  Duration time(std::uint64_t calls);
  std::uint64_t count_wrong() const;

  CopyTask task_;
  compute::Kernel kernel_;
  std::size_t bytes_;
  std::size_t count_;
  std::span<std::byte> left_;
  std::span<std::byte> right_;
  std::span<std::byte> target_;
  std::size_t fills_ = 0;
};

/// By size.
using Speedups = std::map<std::uint64_t, double>;

/// A line that names the size from which threads always beat memcpy.
std::string describe_crossover(const Speedups& of_threads);

}  // namespace fabmark::bench
