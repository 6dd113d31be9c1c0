#pragma once

#include "coll/runtime/device_heap.hpp"
#include "coll/request/request.hpp"

namespace fabmark::coll {

/// What the `mpi` back end does around its collective when the buffers are on a device: it adds there, and
/// copies to pinned memory and back. A rank's own block goes only one way.
class RoundTrip {
 public:
  /// The request must outlive it.
  RoundTrip(const Request& request, const Problem& problem, DeviceHeap& heap,
            bootstrap::MpiBootstrap& bootstrap);

  /// What is left for MPI: an allgather or an allreduce in place, on the host.
  const Request& host_request() const { return host_request_; }
  const Problem& host_problem() const { return host_problem_; }

  void to_host();
  void to_device();

 private:
  /// Elements [first, first + count) of the output.
  struct Range {
    std::size_t first;
    std::size_t count;
  };

  std::byte* output_at(std::size_t element) const;
  void add(const std::byte* left, std::size_t addend, Range range);

  const Request& request_;
  compute::Device& device_;
  compute::Fence fence_;
  Request host_request_;
  Problem host_problem_;
  std::size_t element_;  // bytes of one in a message
  Range own_;
  std::vector<Range> returning_;
  compute::Allocation pinned_;
  compute::Allocation gathered_;  // gather-first's blocks on the device, before the add
};

}  // namespace fabmark::coll
