#pragma once

#include <hwloc.h>

#include <memory>

#include "util/error.hpp"

namespace fabmark::topo {

/// hwloc's view of this machine. Only this folder includes it.
using Machine = std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

/// `devices` says whether to look for network cards too, which takes longer.
inline Machine load_machine(unsigned long flags, hwloc_type_filter_e devices = HWLOC_TYPE_FILTER_KEEP_NONE) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) fail<UsageError>("hwloc cannot start: {}", errno_text());
  Machine machine(topology, hwloc_topology_destroy);
  // Without this flag, hwloc's x86 component would move this thread from core to core.
  hwloc_topology_set_flags(topology, flags | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  hwloc_topology_set_io_types_filter(topology, devices);
  if (hwloc_topology_load(topology) != 0) fail<UsageError>("hwloc cannot read the machine: {}", errno_text());
  return machine;
}

}  // namespace fabmark::topo
