#pragma once

#include <sys/types.h>

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "util/descriptor.hpp"
#include "util/memory.hpp"

namespace fabmark::coll {

/// Identifies a file in every process of the machine, whatever their namespaces.
struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  static FileId of(int descriptor);
  auto operator<=>(const FileId&) const = default;
};

/// A zeroed range of this process's SharedHeap.
class Segment {
 public:
  /// What another process needs to find it.
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::uint64_t serial = 0;  ///< tells it from earlier segments at the same offset

    bool operator==(const Extent&) const = default;
  };

  std::byte* data() const { return pages_.data(); }
  std::size_t size() const { return pages_.size(); }
  const Extent& extent() const { return extent_; }

  /// Leaves the memory allocated until the process ends.
  void keep_mapped() { kept_ = true; }

 private:
  friend class SharedHeap;

  Extent extent_;
  Pages pages_;
  bool kept_ = false;
};

/// All the memory that this process shares with others, as ranges of one file. A neighbour that has been
/// given the file once can reach every later allocation by its offset alone. The file has no name in any file
/// system, so nothing is left behind whatever ends the process, and the size of /dev/shm does not limit it.
///
/// Any thread may use it.
class SharedHeap {
 public:
  /// It is never destroyed, so that static objects may hold its memory.
  static SharedHeap& of_this_process();

  /// The file, which is made on first use.
  int descriptor();

  /// The segment holds `lead` bytes and then `bytes`. Its memory is freed with it, in all processes.
  std::shared_ptr<Segment> allocate(std::size_t bytes, std::size_t lead = 0);

  /// The segment that holds all of `memory`, if one does.
  std::shared_ptr<Segment> segment_of(std::span<const std::byte> memory) const;

 private:
  Segment::Extent reserve(std::size_t size, std::size_t asked);
  void release(Segment& segment);

  mutable std::mutex mutex_;
  Descriptor file_;
  pid_t owner_ = getpid();
  std::uint64_t end_ = 0;
  std::uint64_t serials_ = 0;
  std::map<std::uint64_t, std::vector<std::uint64_t>> free_offsets_;  // by the room that they have
  std::map<const std::byte*, std::weak_ptr<Segment>> segments_;
};

/// The SharedHeap of another process, which stays readable after that has ended. Any thread may use it.
class NeighbourHeap {
 public:
  explicit NeighbourHeap(Descriptor file) : file_(std::move(file)) {}

  /// Where a segment is in this process, for as long as this object lives.
  std::byte* find(const Segment::Extent& extent);

 private:
  std::mutex mutex_;
  Descriptor file_;
  std::vector<Pages> views_;                          // of the file's start, each longer than the one before
  std::map<std::uint64_t, std::uint64_t> populated_;  // in the last view: the segments' serials, by offset
};

}  // namespace fabmark::coll
