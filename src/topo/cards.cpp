#include "topo/cards.hpp"

#include <fmt/format.h>
#include <hwloc.h>
#include <hwloc/glibc-sched.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <fstream>

#include "topo/machine.hpp"
#include "util/text.hpp"

namespace fabmark::topo {
namespace {

namespace fs = std::filesystem;

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

/// The kernel writes -1, or fails the read, for what it does not know.
std::optional<double> known_number(const fs::path& file, double scale = 1) {
  double value = -1;
  return std::ifstream(file) >> value && value >= 0 ? std::optional(value * scale) : std::nullopt;
}

std::vector<fs::path> sorted_entries(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> entries(fs::directory_iterator(folder, absent), {});
  std::ranges::sort(entries);
  return entries;
}

hwloc_obj_t find_card(hwloc_topology_t topology, const CardLocation& card) {
  for (hwloc_obj_t device = nullptr; (device = hwloc_get_next_osdev(topology, device)) != nullptr;) {
    if (card.name == device->name) return device;
  }
  return hwloc_get_pcidev_by_busidstring(topology, card.pci_address.c_str());
}

/// The card's nearest ancestor in hwloc's tree that has cores, such as its socket.
hwloc_obj_t part_with(hwloc_topology_t machine, const CardLocation& card) {
  hwloc_obj_t found = find_card(machine, card);
  return found != nullptr ? hwloc_get_non_io_ancestor_obj(machine, found) : hwloc_get_root_obj(machine);
}

}  // namespace

std::vector<Port> list_ports() {
  std::vector<Port> ports;
  for (const fs::path& card : sorted_entries("/sys/class/infiniband")) {
    for (const fs::path& port : sorted_entries(card / "ports")) {
      const std::string layer = first_line(port / "link_layer");
      ports.push_back({card.filename().string() +
                           (port.filename() == "1" ? "" : fmt::format(":{}", port.filename().string())),
                       layer == "Ethernet"     ? "RoCE"
                       : layer == "InfiniBand" ? layer
                                               : "RDMA",
                       lower_case(text_after(first_line(port / "state"), ":").value_or("unknown")),
                       known_number(port / "rate"), known_number(card / "device/numa_node")});
    }
  }
  for (const fs::path& interface : sorted_entries("/sys/class/net")) {
    if (interface.filename() == "lo" || !fs::is_directory(interface)) continue;
    ports.push_back({interface.filename(), "interface",
                     known_number(interface / "carrier") == 1 ? "active" : "down",
                     known_number(interface / "speed", 1e-3), known_number(interface / "device/numa_node")});
  }
  return ports;
}

std::vector<std::string> nearest_cards(std::span<const CardLocation> cards, const cpu_set_t& cores) {
  const Machine machine = load_machine(0, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  const Bitmap bound(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  hwloc_cpuset_from_glibc_sched_affinity(machine.get(), bound.get(), &cores, sizeof cores);

  // A card's distance is the number of cores in the smallest part of the machine that holds it and `cores`.
  std::vector<std::string> nearest;
  int least = INT_MAX;
  for (const CardLocation& card : cards) {
    hwloc_obj_t part = part_with(machine.get(), card);
    while (part->parent != nullptr && hwloc_bitmap_isincluded(bound.get(), part->cpuset) == 0)
      part = part->parent;
    const int distance = hwloc_bitmap_weight(part->cpuset);
    if (distance < least) nearest.clear();
    if (distance <= least) nearest.push_back(card.name);
    least = std::min(least, distance);
  }
  return nearest;
}

cpu_set_t cores_near(const CardLocation& card) {
  const Machine machine = load_machine(0, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  cpu_set_t cores{};
  hwloc_cpuset_to_glibc_sched_affinity(machine.get(), part_with(machine.get(), card)->cpuset, &cores,
                                       sizeof cores);
  return cores;
}

}  // namespace fabmark::topo
