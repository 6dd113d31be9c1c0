#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace fabmark {
inline namespace util {

inline constexpr std::size_t cache_line = 64;

/// The smallest page size; ARM kernels may use 16 or 64 KiB. Use it to round a length or to touch every page,
/// but never to align an address or offset for mmap, munmap or madvise.
inline constexpr std::size_t page_size = 4096;

/// With pages of 64 KiB a huge page has 512 MiB, so smaller buffers may ask for one in vain.
inline constexpr std::size_t huge_page_size = std::size_t{2} << 20;

/// Bytes that this process could still fill, by the kernel's estimate and the limit of its control group.
std::uint64_t available_memory();

/// Bytes of private and shared memory that this process has touched. Code and other files do not count.
std::uint64_t resident_memory();

/// Throws OutOfMemory unless `bytes` are available. Linux grants any request and kills the process later.
void require_memory(std::uint64_t bytes, std::string_view purpose);

/// What `ulimit -l` allows, in bytes, unless it is unlimited.
std::optional<std::uint64_t> locked_memory_limit();

/// True from 1 MiB on, unless FABMARK_HUGE_PAGES is 0.
bool gets_huge_pages(std::size_t bytes);

/// `bytes`, rounded up to the size of page that such a buffer gets.
std::size_t in_whole_pages(std::size_t bytes);

/// Owns a range of mapped pages.
class Pages {
 public:
  Pages() = default;

  /// Private memory, zeroed and touched, so that it can be registered and never faults inside the clock.
  explicit Pages(std::size_t bytes);

  /// The same, in huge pages if gets_huge_pages() says so. They are quicker to pin and to register.
  static Pages huge(std::size_t bytes);

  /// A range of a file, shared with every process that maps it.
  static Pages of_file(int fd, std::size_t offset, std::size_t bytes);

  std::byte* data() const { return pages_.get(); }
  std::size_t size() const { return pages_ ? size_ : 0; }
  std::span<std::byte> bytes() const { return {data(), size()}; }

  /// Leaves them mapped until the process ends, for memory that another library cannot be made to give up.
  void keep_mapped() { pages_.get_deleter().length = 0; }

 private:
  struct Unmap {
    std::size_t length;
    void operator()(std::byte* address) const;
  };

  Pages(std::size_t bytes, int flags, int fd, std::size_t offset = 0);
  void touch();

  std::unique_ptr<std::byte, Unmap> pages_{nullptr, Unmap{0}};
  std::size_t size_ = 0;
};

}  // namespace util
}  // namespace fabmark
