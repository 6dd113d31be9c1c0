#pragma once

#include <sched.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

// This machine's network cards, and which of them a rank should use.
namespace fabmark::topo {

/// One port of an RDMA card, or a network interface, as the kernel describes it.
struct Port {
  std::string name;
  std::string kind;   ///< "InfiniBand" or "RoCE" for an RDMA card, and otherwise "interface"
  std::string state;  ///< "active" if it can be used
  std::optional<double> gbit_per_s;
  std::optional<int> numa_node;

  bool is_rdma() const { return kind != "interface"; }
};

/// RDMA cards first, and without loopback.
std::vector<Port> list_ports();

struct CardLocation {
  std::string name;         ///< as the kernel calls it: "mlx5_0"
  std::string pci_address;  ///< "0000:3b:00.0", if it is known
};

/// The names of the cards that are nearest to these cores, in the order given. A process that is not bound
/// is equally near to all.
std::vector<std::string> nearest_cards(std::span<const CardLocation> cards, const cpu_set_t& cores);

/// The cores of the part of the machine that the card is attached to, or all cores if that is not known.
cpu_set_t cores_near(const CardLocation& card);

}  // namespace fabmark::topo
