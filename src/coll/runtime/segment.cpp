#include "coll/runtime/segment.hpp"

#include <fcntl.h>
#include <linux/mman.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "util/error.hpp"
#include "util/units.hpp"

namespace fabmark::coll {
namespace {

/// Linux 6.1's MADV_COLLAPSE, which gives huge pages even where shared memory does not get them by default.
constexpr int collapse_into_huge_pages = 25;

Segment::IpcHandle handle_of(const Descriptor& file) {
  struct stat status {};
  fstat(file.get(), &status);
  return {status.st_dev, status.st_ino, static_cast<std::size_t>(status.st_size)};
}

}  // namespace

Segment::Segment(std::size_t bytes, std::size_t lead) : file_(memfd_create("fabmark", MFD_CLOEXEC)) {
  require_memory(bytes, "a shared buffer");
  const std::size_t size = in_whole_pages(lead + bytes);
  if (!file_ || fchmod(file_.get(), S_IRUSR | S_IWUSR) != 0 ||
      ftruncate(file_.get(), static_cast<off_t>(size)) != 0) {
    fail<UsageError>("cannot allocate {} bytes of shared memory: {}", bytes, errno_text());
  }
  pages_ = Pages::of_file(file_.get(), size);
  if (gets_huge_pages(size)) {
    // A range is collapsed only if some page of it exists.
    for (std::size_t offset = 0; offset < size; offset += huge_page_size) data()[offset] = std::byte{0};
    madvise(data(), size, collapse_into_huge_pages);
  }
  if (fallocate(file_.get(), 0, 0, static_cast<off_t>(size)) != 0) {
    fail<UsageError>("cannot allocate {} bytes of shared memory: {}", bytes, errno_text());
  }
  madvise(data(), size, MADV_POPULATE_WRITE);
}

Segment::IpcHandle Segment::ipc_handle() const { return handle_of(file_); }

Pages Segment::map(const Descriptor& file, const IpcHandle& handle) {
  if (handle_of(file) != handle) throw FabricError("the descriptor that came is of another file");
  Pages pages = Pages::of_file(file.get(), handle.size);
  // Fills the page tables now, so that no fault falls inside the clock. Older kernels fault during warm-up.
  madvise(pages.data(), handle.size, MADV_POPULATE_WRITE);
  return pages;
}

}  // namespace fabmark::coll
