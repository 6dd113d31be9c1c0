#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/coll/traffic_matrix.hpp"
#include "bench/launch/job.hpp"
#include "coll/algorithms/task.hpp"
#include "coll/select/table.hpp"

namespace fabmark::bench {

using coll::BufferKind;

/// The options of the collectives' programs.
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
  bool combine = false;
  std::string matrix_file;
  std::shared_ptr<const TrafficMatrix> matrix;  ///< read from that file once the job has started
  std::string layout;

  bool uneven() const { return !counts.empty() || zipf || matrix; }

  /// What one of the things that --count counts takes in a message.
  std::size_t sent_item_bytes() const;

  /// Empty without --layout.
  std::optional<Layout> parsed_layout() const;

  /// What sets this run apart from others of the same program, for the row: "add-first/in-place".
  std::string variant() const;
};

/// --backend, whose default is all of them.
void add_options(CommandLine& command_line, std::vector<Backend>& backends);

/// Call after the last plan has been made: libfabric is opened by the first that needs it.
void warn_of_unused_provider(const Job& job);

void add_mpi_algorithm_option(CommandLine& command_line, std::string& algorithms);

/// The options that describe one call of this collective. They are also the keys of a workload file.
void add_call_options(CommandLine& command_line, CollectiveOptions& options);

/// All options of the collective's program.
void add_options(CommandLine& command_line, CollectiveOptions& options);

/// Throws a UsageError for options that do not go together, or not with a group of this many ranks.
void require_supported(const CollectiveOptions& options, int ranks);

/// Names the options that the chosen back ends and progress mode do not use.
void warn_of_unused_options(const Job& job, const CollectiveOptions& options,
                            std::span<const coll::MpiCall> mpi_calls);

}  // namespace fabmark::bench
