#pragma once

#include <sys/types.h>

#include <map>
#include <span>
#include <string>

#include "bootstrap/mpi_bootstrap.hpp"

namespace fabmark::coll {

/// Reads the ordinary memory of a node's other ranks with process_vm_readv. That takes the right to trace
/// them, which Yama, a container or a pid namespace may withhold.
class SingleCopy {
 public:
  /// All ranks together. Each tries it on the ranks of its `node`.
  SingleCopy(bootstrap::MpiBootstrap& bootstrap, std::span<const int> node);

  /// Why some rank may not read another, or empty. It is the same on all ranks.
  const std::string& refusal() const { return refusal_; }

  /// `from` is an address in the process of `rank`. Throws a FabricError unless all bytes arrive.
  void read(int rank, const std::byte* from, std::span<std::byte> to) const;

 private:
  const bootstrap::MpiBootstrap& bootstrap_;
  std::map<int, pid_t> processes_;
  std::string refusal_;
};

}  // namespace fabmark::coll
