#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "coll/runtime/shared_heap.hpp"
#include "coll/tuning/tuning.hpp"
#include "pmpi/tuning.hpp"

namespace fabmark::pmpi {

/// The memory that MPI_Alloc_mem has taken from the SharedHeap.
class Allocations {
 public:
  /// Null if MPI is to allocate it: it is too small to gain, or there is no room.
  void* allocate(std::size_t bytes, int rank) try {
    if (bytes <= coll::bounce_limit) return nullptr;
    const std::scoped_lock lock(mutex_);
    if (segments_.size() >= most_shared_allocations) return nullptr;
    const std::size_t lead = coll::stagger_of(allocations_++, rank);
    std::shared_ptr<coll::Segment> segment = coll::SharedHeap::of_this_process().allocate(bytes, lead);
    void* const address = segment->data() + lead;
    segments_[address] = std::move(segment);
    return address;
  } catch (const OutOfMemory&) {
    return nullptr;
  }

  /// False if the memory is not from here.
  bool free(void* address) {
    const std::scoped_lock lock(mutex_);
    return segments_.erase(address) > 0;
  }

 private:
  std::mutex mutex_;
  std::uint64_t allocations_ = 0;
  std::map<void*, std::shared_ptr<coll::Segment>> segments_;
};

}  // namespace fabmark::pmpi
