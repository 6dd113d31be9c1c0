#include "topo/placement.hpp"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "topo/machine.hpp"
#include "util/host.hpp"

namespace fabmark::topo {
namespace {

/// For machines that do not report the size of their last-level cache.
constexpr std::size_t usual_cache_bytes = std::size_t{32} << 20;

void ask_hwloc(RankLocation& here) {
  const Machine machine = load_machine(0);
  hwloc_topology_t topology = machine.get();
  const Bitmap bound(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  hwloc_cpuset_from_glibc_sched_affinity(topology, bound.get(), &here.bound, sizeof here.bound);
  hwloc_cpuset_to_glibc_sched_affinity(topology, hwloc_topology_get_allowed_cpuset(topology), &here.permitted,
                                       sizeof here.permitted);
  for (hwloc_obj_t around = hwloc_get_obj_covering_cpuset(topology, bound.get()); around != nullptr;
       around = around->parent) {
    if (hwloc_bitmap_weight(around->nodeset) == 1) here.numa_node = hwloc_bitmap_first(around->nodeset);
    if (hwloc_obj_type_is_dcache(around->type) != 0) here.cache = static_cast<int>(around->gp_index);
    if (around->type == HWLOC_OBJ_PACKAGE) here.socket = static_cast<int>(around->logical_index);
  }
  for (hwloc_obj_t around = hwloc_get_pu_obj_by_os_index(topology, hwloc_bitmap_first(bound.get()));
       around != nullptr; around = around->parent) {
    if (hwloc_obj_type_is_dcache(around->type) == 0 || around->attr->cache.size == 0) continue;
    here.cache_bytes = around->attr->cache.size;
    here.cache_cores = hwloc_bitmap_weight(around->cpuset);
  }
}

Topology topology_of(std::span<const RankLocation> ranks) {
  std::map<std::uint64_t, int> nodes;
  std::vector<Topology::Position> positions;
  for (const RankLocation& rank : ranks) {
    positions.push_back(
        {nodes.emplace(rank.node, nodes.size()).first->second, rank.socket, rank.numa_node, rank.cache});
  }
  return Topology(positions);
}

/// Counts down from the highest core, which mpirun and srun hand out last.
std::optional<int> nth_core(const cpu_set_t& cores, int n) {
  for (int core = CPU_SETSIZE - 1; core >= 0; --core) {
    if (CPU_ISSET(core, &cores) && n-- == 0) return core;
  }
  return std::nullopt;
}

}  // namespace

std::vector<cpu_set_t> usable_cores() {
  const Machine machine =
      load_machine(HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
  const auto unit =
      hwloc_get_nbobjs_by_type(machine.get(), HWLOC_OBJ_CORE) >= 2 ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
  std::vector<cpu_set_t> cores;
  for (hwloc_obj_t core = nullptr;
       (core = hwloc_get_next_obj_by_type(machine.get(), unit, core)) != nullptr;) {
    hwloc_cpuset_to_glibc_sched_affinity(machine.get(), core->cpuset, &cores.emplace_back(),
                                         sizeof(cpu_set_t));
  }
  return cores;
}

RankLocation RankLocation::of_this_process(std::string_view host) {
  const std::hash<std::string> hash;
  RankLocation here{.machine = hash(boot_id()),
                    .node = hash(fmt::format("{} {}", network_id(), host)),
                    .socket = -1,
                    .numa_node = -1,
                    .cache = -1,
                    .cache_bytes = usual_cache_bytes,
                    .cache_cores = CPU_SETSIZE};
  sched_getaffinity(0, sizeof here.bound, &here.bound);
  ask_hwloc(here);
  return here;
}

Placement::Placement(std::span<const RankLocation> ranks, int rank) : topology(topology_of(ranks)) {
  const RankLocation& me = ranks[rank];
  cpu_set_t unused = me.permitted;
  int confined = 0;
  int earlier_sharers = 0;
  for (const RankLocation& other : ranks) {
    if (other.machine != me.machine) continue;
    if (&other == &me) {
      earlier_sharers = sharers;
      local_rank = machine_ranks;
    }
    ++machine_ranks;

    cpu_set_t common;
    CPU_AND(&common, &me.bound, &other.bound);
    if (CPU_COUNT(&common) > 0) ++sharers;
    if (CPU_EQUAL(&common, &other.bound)) ++confined;
    CPU_AND(&common, &unused, &other.bound);
    CPU_XOR(&unused, &unused, &common);
  }
  const int cores = CPU_COUNT(&me.bound);
  oversubscribed = confined > cores;
  cache_share = me.cache_bytes / static_cast<std::size_t>(std::min(machine_ranks, me.cache_cores));
  spare_core = cores >= 2 * sharers ? nth_core(me.bound, earlier_sharers) : nth_core(unused, local_rank);
}

Placement Placement::of_group(std::span<const int> members) const {
  Placement group = *this;
  group.topology = topology.of_group(members);
  return group;
}

}  // namespace fabmark::topo
