#pragma once

#include <sched.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "topo/topology.hpp"

namespace fabmark::topo {

/// The cores that this process may use, or the hardware threads if those are all of one core.
std::vector<cpu_set_t> usable_cores();

/// Where one process runs, as plain bytes that ranks can exchange.
struct RankLocation {
  std::uint64_t machine;    ///< equal for processes under one kernel, which share its cores
  std::uint64_t node;       ///< equal if they also share a host name and a network namespace
  int socket;               ///< -1 unless the process is bound within one
  int numa_node;            ///< likewise
  int cache;                ///< likewise, for a cache of the last level
  std::size_t cache_bytes;  ///< of the last level
  int cache_cores;          ///< the cores that share that cache
  cpu_set_t bound;          ///< the cores that the process is bound to
  cpu_set_t permitted;      ///< the cores that its control group allows

  static RankLocation of_this_process(std::string_view host);
};

/// What one rank shares with the others: its node, its cores and its cache.
struct Placement {
  Placement(std::span<const RankLocation> ranks, int rank);

  /// For a communicator of these ranks. They still share cores and caches with all the others.
  Placement of_group(std::span<const int> members) const;

  Topology topology;
  int machine_ranks = 0;          ///< on this machine, this one included
  int local_rank = 0;             ///< how many of these come before this one
  int sharers = 0;                ///< ranks that may run on this one's cores, itself included
  bool oversubscribed = false;    ///< more ranks are confined to this one's cores than it has
  std::optional<int> spare_core;  ///< for a progress thread; no other rank gets the same
  std::size_t cache_share = 0;    ///< bytes of the last-level cache for each rank
};

}  // namespace fabmark::topo
