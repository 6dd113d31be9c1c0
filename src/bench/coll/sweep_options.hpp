#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/launch/job.hpp"
#include "coll/algorithms/task.hpp"
#include "coll/tuning/table.hpp"

namespace fabmark::bench {

using coll::BufferKind;

/// The options of the collectives' programs. Those from `out_type` on are declared by the programs that use
/// them.
struct CollectiveOptions {
  CollectiveOptions(std::string benchmark_name, coll::Collective which)
      : benchmark(std::move(benchmark_name)), collective(which) {}

  std::string benchmark;  ///< the name in the rows
  coll::Collective collective;
  SweepOptions sweep;
  JobOptions job;
  compute::DeviceOptions device;
  std::vector<Backend> backends;
  std::vector<Algorithm> algorithms{Algorithm::automatic};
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

  std::optional<DataType> out_type;
  int root = 0;
  std::string layout;

  /// Empty without --layout.
  std::optional<Layout> parsed_layout() const;

  /// What sets this run apart from others of the same program, for the row: "add-first/in-place".
  std::string variant() const;
};

/// --backend, whose default is all of them.
void add_options(CommandLine& command_line, std::vector<Backend>& backends);

/// Call after the last plan has been made: libfabric is opened by the first that needs it.
void warn_of_unused_provider(const Job& job);

/// The options that all collectives have, with --op where there is a reduction.
void add_options(CommandLine& command_line, CollectiveOptions& options);

/// Throws a UsageError for what cannot run in the chosen memory.
void require_supported_memory(const CollectiveOptions& options);

/// Names the options that the chosen back ends and progress mode do not use.
void warn_of_unused_options(const Job& job, const CollectiveOptions& options);

/// One point of the sweep.
struct Size {
  std::size_t count;  ///< elements in a block, or items of the layout
  std::size_t bytes;  ///< of one rank's input, without gaps
};

/// From -S or --count. A size that is no whole number of elements for each rank is rounded down.
std::vector<Size> sizes_to_measure(const CollectiveOptions& options, int ranks);

}  // namespace fabmark::bench
