#pragma once

#include <deque>
#include <functional>

#include "bench/coll/wire_time.hpp"
#include "results/workload/workload.hpp"

namespace fabmark::bench {

/// A workload whose collectives and options have been checked.
struct WorkloadStep {
  /// What the operations of one name have in common.
  struct Call {
    std::string name;
    CollectiveOptions options;
    std::string group;  ///< empty for all ranks
    const Partition& partition;
    bool async;
    std::uint64_t repeats = 0;  ///< in the whole step

    Size size_in(std::size_t ranks) const {
      return sizes_to_measure(options, static_cast<int>(ranks)).front();
    }
    std::uint64_t bytes() const { return size_in(partition.front().size()).bytes; }
    NodeTraffic traffic(const topo::Topology& topology) const;
  };

  /// `repeat` times: compute, then make the call. Only the ranks of the call's groups do either.
  struct Turn {
    std::size_t call;
    std::uint64_t repeat;
    double compute_us;
  };

  /// Gets a path and a limit on its size.
  using ReadFile = std::function<std::string(const std::string&, std::uint64_t)>;

  /// `workload` must outlive it. Errors name the file and the line.
  WorkloadStep(const results::Workload& workload, const ReadFile& read_file);
  WorkloadStep(const WorkloadStep&) = delete;
  WorkloadStep& operator=(const WorkloadStep&) = delete;

  /// Of all calls together, each as its row gives them.
  std::uint64_t bytes() const;

  /// The time that the busiest rank computes.
  double compute_us() const;

  /// The least time of the whole step, in which links set the pace of all calls. Empty as for a call.
  std::optional<double> least_microseconds(const topo::Topology& topology, const LinkSpeeds& speeds) const;

  const Partition all_ranks;
  std::deque<Call> calls;
  std::vector<Turn> turns;
  double final_compute_us;
};

/// All ranks together. Reads a workload file on rank 0, and refuses one for another number of ranks.
results::Workload read_workload(const Job& job, const std::string& file);

/// Throws a UsageError if the workload is for another number of ranks than `what` has.
void require_ranks(const results::Workload& workload, int ranks, std::string_view what);

}  // namespace fabmark::bench
