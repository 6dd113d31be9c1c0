#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "util/descriptor.hpp"
#include "util/memory.hpp"

namespace fabmark::coll {

/// Zeroed memory that other processes can map, given its descriptor. It has no name in any file system, so
/// nothing is left behind whatever ends the process, and the size of /dev/shm does not limit it.
class Segment {
 public:
  /// Identifies its file in every process of the machine, whatever their namespaces.
  struct IpcHandle {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::size_t size = 0;

    auto operator<=>(const IpcHandle&) const = default;
  };

  /// Holds `lead` bytes and then `bytes`.
  explicit Segment(std::size_t bytes, std::size_t lead = 0);

  std::byte* data() const { return pages_.data(); }
  std::size_t size() const { return pages_.size(); }
  int descriptor() const { return file_.get(); }
  IpcHandle ipc_handle() const;

  /// Leaves the memory mapped until the process ends.
  void keep_mapped() { pages_.keep_mapped(); }

  /// Maps another process's segment. Throws a FabricError unless `file` is the one that `handle` names.
  static Pages map(const Descriptor& file, const IpcHandle& handle);

 private:
  Descriptor file_;
  Pages pages_;
};

}  // namespace fabmark::coll
