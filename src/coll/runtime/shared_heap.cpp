#include "coll/runtime/shared_heap.hpp"

#include <fcntl.h>
#include <linux/mman.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>

#include "util/error.hpp"
#include "util/units.hpp"

namespace fabmark::coll {
namespace {

/// Linux 6.1's MADV_COLLAPSE, which gives huge pages even where shared memory does not get them by default.
constexpr int collapse_into_huge_pages = 25;

/// The range of the file that is set aside for a segment. Only the part in use takes memory. The smallest is
/// a whole page on every machine.
std::uint64_t room_for(std::size_t size) { return std::bit_ceil(std::max<std::uint64_t>(size, 64 * KiB)); }

/// Beyond `ulimit -f` the kernel would end the process with a signal.
bool grow(const Descriptor& file, std::uint64_t size) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  errno = EFBIG;
  return size <= limit.rlim_cur && ftruncate(file.get(), static_cast<off_t>(size)) == 0;
}

[[noreturn]] void fail_to_allocate(std::size_t bytes) {
  fail<OutOfMemory>("cannot allocate {} bytes of shared memory: {}", bytes, errno_text());
}

}  // namespace

FileId FileId::of(int descriptor) {
  struct stat status {};
  fstat(descriptor, &status);
  return {status.st_dev, status.st_ino};
}

SharedHeap& SharedHeap::of_this_process() {
  static auto* const heap = new SharedHeap;
  return *heap;
}

int SharedHeap::descriptor() {
  const std::scoped_lock lock(mutex_);
  if (!file_) {
    Descriptor file(memfd_create("fabmark", MFD_CLOEXEC));
    if (!file || fchmod(file.get(), S_IRUSR | S_IWUSR) != 0)
      fail<OutOfMemory>("cannot allocate shared memory: {}", errno_text());
    file_ = std::move(file);
  }
  return file_.get();
}

std::shared_ptr<Segment> SharedHeap::allocate(std::size_t bytes, std::size_t lead) {
  // Asking the kernel how much memory is left takes longer than a small allocation.
  if (bytes >= MiB) require_memory(bytes, "a shared buffer");
  const int file = descriptor();
  const std::size_t size = in_whole_pages(lead + bytes);
  const Segment::Extent extent = reserve(size, bytes);
  std::shared_ptr<Segment> segment(new Segment,
                                   [this](Segment* unused) { release(*std::unique_ptr<Segment>(unused)); });
  segment->extent_ = extent;
  segment->pages_ = Pages::of_file(file, extent.offset, size);
  if (gets_huge_pages(size)) {
    // A range is collapsed only if some page of it exists.
    for (std::size_t at = 0; at < size; at += huge_page_size) segment->data()[at] = std::byte{0};
    madvise(segment->data(), size, collapse_into_huge_pages);
  }
  if (fallocate(file, 0, static_cast<off_t>(extent.offset), static_cast<off_t>(size)) != 0)
    fail_to_allocate(bytes);
  madvise(segment->data(), size, MADV_POPULATE_WRITE);

  const std::scoped_lock lock(mutex_);
  segments_[segment->data()] = segment;
  return segment;
}

Segment::Extent SharedHeap::reserve(std::size_t size, std::size_t asked) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t room = room_for(size);
  std::vector<std::uint64_t>& offsets = free_offsets_[room];
  if (offsets.empty()) {
    const std::uint64_t offset = round_up(end_, std::min<std::uint64_t>(room, huge_page_size));
    if (!grow(file_, offset + room)) fail_to_allocate(asked);
    end_ = offset + room;
    offsets.push_back(offset);
  }
  const Segment::Extent extent{offsets.back(), size, ++serials_};
  offsets.pop_back();
  return extent;
}

void SharedHeap::release(Segment& segment) {
  const Segment::Extent& extent = segment.extent();
  // A forked child must leave its parent's memory alone.
  const bool freed =
      !segment.kept_ && getpid() == owner_ &&
      fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(extent.offset),
                static_cast<off_t>(room_for(extent.size))) == 0;
  if (segment.kept_) segment.pages_.keep_mapped();
  const std::scoped_lock lock(mutex_);
  segments_.erase(segment.data());
  if (freed) free_offsets_[room_for(extent.size)].push_back(extent.offset);
}

std::shared_ptr<Segment> SharedHeap::segment_of(std::span<const std::byte> memory) const {
  std::shared_ptr<Segment> segment;  // outlives the lock, which its release would take
  const std::scoped_lock lock(mutex_);
  const auto after = segments_.upper_bound(memory.data());
  if (after != segments_.begin()) segment = std::prev(after)->second.lock();
  const bool holds = segment && memory.data() + memory.size() <= segment->data() + segment->size();
  return holds ? segment : nullptr;
}

std::byte* NeighbourHeap::find(const Segment::Extent& extent) {
  const std::scoped_lock lock(mutex_);
  if (const std::uint64_t end = extent.offset + extent.size; views_.empty() || end > views_.back().size()) {
    views_.push_back(Pages::of_file(file_.get(), 0, std::bit_ceil(std::max<std::uint64_t>(end, 16 * MiB))));
    madvise(views_.back().data(), views_.back().size(), MADV_DONTDUMP);  // a dump would fill the file's holes
    populated_.clear();
  }
  std::byte* const data = views_.back().data() + extent.offset;
  // Fills the page tables now, so that no fault falls inside the clock. Older kernels fault during warm-up.
  if (std::exchange(populated_[extent.offset], extent.serial) != extent.serial)
    madvise(data, extent.size, MADV_POPULATE_WRITE);
  return data;
}

}  // namespace fabmark::coll
