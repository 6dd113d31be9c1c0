#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bootstrap/mpi_bootstrap.hpp"
#include "compute/device/host_view.hpp"

namespace fabmark::coll {

/// A rank's device, and the memory on it that its neighbours may map.
class DeviceHeap {
 public:
  DeviceHeap(const compute::DeviceOptions& options, int local_rank, Duration timeout)
      : device_(open_device(options, local_rank)), staged_(options.staged), timeout_(timeout) {}

  compute::Device& device() const { return *device_; }
  Duration timeout() const { return timeout_; }

  /// Without IPC nothing is left to the provider either, since shm and efa use IPC inside a node themselves.
  bool staged() const { return staged_ || !has_ipc(); }

  /// All ranks together, before the first plan: each tries to map memory of the others of its `node`. That
  /// fails where a rank sees only its own GPU, or GPUs lack peer access. All ranks get the same answer.
  void probe_ipc(bootstrap::MpiBootstrap& bootstrap, std::span<const int> node);
  bool has_ipc() const { return ipc_error_.empty(); }
  const std::string& ipc_error() const { return ipc_error_; }

  /// The memory stays allocated after the result is destroyed, until release_unused().
  compute::Allocation allocate(std::size_t bytes) {
    return allocations_.emplace_back(device_->allocate(bytes));
  }

  /// The allocation that holds all of `memory`.
  const compute::Allocation& holder_of(std::span<const std::byte> memory) const;

  /// All ranks together, having destroyed the same plans: CUDA forbids freeing what a neighbour has mapped.
  void release_unused(bootstrap::MpiBootstrap& bootstrap);

 private:
  std::unique_ptr<compute::Device> device_;
  bool staged_;
  std::string ipc_error_;
  Duration timeout_;
  std::vector<compute::Allocation> allocations_;
};

}  // namespace fabmark::coll
