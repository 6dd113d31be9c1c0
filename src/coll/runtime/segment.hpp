#pragma once

#include <compare>
#include <cstddef>

#include "util/descriptor.hpp"
#include "util/memory.hpp"

namespace fabmark::coll {

/// Zeroed memory that the user's other processes on this node can map. It has no name in any file system, so
/// nothing is left behind whatever ends the process, and the size of /dev/shm does not limit it.
class Segment {
 public:
  /// What another process needs to map it, while the segment lives.
  struct IpcHandle {
    int process = 0;
    int descriptor = -1;
    std::size_t size = 0;

    auto operator<=>(const IpcHandle&) const = default;
  };

  /// Holds `lead` bytes and then `bytes`.
  explicit Segment(std::size_t bytes, std::size_t lead = 0);

  std::byte* data() const { return pages_.data(); }
  std::size_t size() const { return pages_.size(); }
  IpcHandle ipc_handle() const;

  /// The mapping keeps the memory alive even after its owner has ended.
  static Pages map(const IpcHandle& handle);

 private:
  Descriptor file_;
  Pages pages_;
};

}  // namespace fabmark::coll
