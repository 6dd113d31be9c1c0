#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/launch/job.hpp"
#include "coll/algorithms/task.hpp"
#include "coll/select/table.hpp"

namespace fabmark::bench {

using coll::BufferKind;

/// The options of the collectives' programs. Those from `out_type` on are declared by the programs that use
/// them.
struct CollectiveOptions {
  CollectiveOptions(std::string benchmark_name, coll::Collective which)
      : benchmark(std::move(benchmark_name)), collective(which) {}

  std::string benchmark;  ///< the name in the rows
  coll::Collective collective;
  std::string default_sizes = "64,1K,16K,256K,1M,4M,16M,64M";
  SweepOptions sweep;
  JobOptions job;
  compute::DeviceOptions device;
  std::vector<Backend> backends;
  std::vector<Algorithm> algorithms{Algorithm::automatic};  ///< empty for all
  std::string mpi_algorithms;  ///< as typed, since only a running MPI library can tell what they are
  std::optional<std::size_t> count;
  DataType type = DataType::fp32;
  bool in_place = false;
  bool read_output = false;
  bool roofline = false;
  BufferKind buffers = BufferKind::shared;
  Progress progress = Progress::caller;
  std::size_t tile_bytes = 0;
  ReduceOp op = ReduceOp::sum;
  int root = 0;
  std::vector<std::size_t> counts;  ///< by rank; empty if all blocks are of one length
  int groups = 1;
  GroupOrder group_order = GroupOrder::block;
  std::vector<coll::MpiCall> mpi_calls;  ///< empty for the one that suits what is timed

  std::optional<DataType> out_type;
  std::optional<double> zipf;
  std::string layout;

  bool uneven() const { return !counts.empty() || zipf; }

  /// Empty without --layout.
  std::optional<Layout> parsed_layout() const;

  /// What sets this run apart from others of the same program, for the row: "add-first/in-place".
  std::string variant() const;
};

/// --backend, whose default is all of them.
void add_options(CommandLine& command_line, std::vector<Backend>& backends);

/// Call after the last plan has been made: libfabric is opened by the first that needs it.
void warn_of_unused_provider(const Job& job);

/// The options that all collectives have, with --op, --root and --counts where they apply.
void add_options(CommandLine& command_line, CollectiveOptions& options);

/// Throws a UsageError for options that do not go together, or not with a group of this many ranks.
void require_supported(const CollectiveOptions& options, int ranks);

/// Names the options that the chosen back ends and progress mode do not use.
void warn_of_unused_options(const Job& job, const CollectiveOptions& options,
                            std::span<const coll::MpiCall> mpi_calls);

/// One point of the sweep.
struct Size {
  std::size_t count;  ///< elements in a block, or items of the layout; with --counts, in the longest
  std::size_t bytes;  ///< of the largest input of any rank, without gaps
};

/// From -S, --count or --counts. A size that is no whole number of elements for each rank is rounded down.
std::vector<Size> sizes_to_measure(const CollectiveOptions& options, int ranks);

/// The length of each rank's block at this size, or nothing if all are the same.
std::vector<std::size_t> uneven_counts(const CollectiveOptions& options, Size size, int ranks);

}  // namespace fabmark::bench
