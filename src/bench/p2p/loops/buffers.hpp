#pragma once

#include <cstdint>

#include "compute/device/host_view.hpp"

namespace fabmark::bench {

/// The sizes of one side's two buffers.
struct BufferSizes {
  std::uint64_t outgoing = 0;
  std::uint64_t incoming = 0;
};

/// One side's memory. No part is empty, since signals need a registered address too.
struct Buffers {
  struct Direction {
    compute::Allocation payloads;
    compute::Allocation registered;  ///< what the endpoint is given: the same, or the pinned ring that they
                                     ///< are staged through
  };

  static Buffers on_host(const BufferSizes& sizes);
  static Buffers on_device(const BufferSizes& sizes, compute::Device& device, bool staged,
                           std::uint64_t largest, Duration timeout);

  Direction outgoing;
  Direction incoming;
  compute::HostView view;
};

}  // namespace fabmark::bench
