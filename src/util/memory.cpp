#include "util/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "util/error.hpp"
#include "util/units.hpp"

namespace fabmark {
inline namespace util {
namespace {

/// The number after the word `key` in a kernel file, or with no key its first word.
std::optional<std::uint64_t> kernel_number(const std::filesystem::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  std::uint64_t value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

std::uint64_t control_group_headroom() {
  std::uint64_t headroom = std::numeric_limits<std::uint64_t>::max();
  std::ifstream membership("/proc/self/cgroup");
  for (std::string line; std::getline(membership, line);) {
    if (!line.starts_with("0::/")) continue;
    // Batch systems put the limit on the job's group, some levels above the process's own.
    for (std::filesystem::path group = line.substr(3);; group = group.parent_path()) {
      const auto folder = "/sys/fs/cgroup" / group.relative_path();
      if (const auto limit = kernel_number(folder / "memory.max")) {
        const std::uint64_t used = kernel_number(folder / "memory.stat", "anon").value_or(0) +
                                   kernel_number(folder / "memory.stat", "shmem").value_or(0);
        headroom = std::min(headroom, *limit - std::min(*limit, used));
      }
      if (!group.has_relative_path()) break;
    }
  }
  return headroom;
}

}  // namespace

std::uint64_t available_memory() {
  const std::uint64_t kib = kernel_number("/proc/meminfo", "MemAvailable:").value_or(TiB);
  return std::min(kib * KiB, control_group_headroom());
}

std::uint64_t resident_memory() {
  std::uint64_t kib = 0;
  for (const char* key : {"RssAnon:", "RssShmem:", "HugetlbPages:"})
    kib += kernel_number("/proc/self/status", key).value_or(0);
  return kib * KiB;
}

void require_memory(std::uint64_t bytes, std::string_view purpose) {
  if (const std::uint64_t available = available_memory(); bytes > available) {
    fail<OutOfMemory>("not enough memory for {}: {} bytes ({}) are needed and {} are available", purpose,
                      bytes, format_bytes_rounded(bytes), format_bytes_rounded(available));
  }
}

std::optional<std::uint64_t> locked_memory_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? std::nullopt : std::optional(limit.rlim_cur);
}

bool gets_huge_pages(std::size_t bytes) {
  const char* setting = std::getenv("FABMARK_HUGE_PAGES");
  return bytes >= huge_page_size / 2 && (setting == nullptr || std::string_view(setting) != "0");
}

std::size_t in_whole_pages(std::size_t bytes) {
  return round_up(std::max<std::size_t>(bytes, 1), gets_huge_pages(bytes) ? huge_page_size : page_size);
}

Pages::Pages(std::size_t bytes, int flags, int fd, std::size_t offset) : size_(bytes) {
  // A huge page needs an address that is a multiple of its size: reserve a little more, and keep that part.
  const std::size_t length = round_up(std::max<std::size_t>(bytes, 1), page_size);
  const std::size_t slack = length >= huge_page_size ? huge_page_size : 0;
  void* reserved = mmap(nullptr, length + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reserved == MAP_FAILED) fail<OutOfMemory>("cannot allocate {} bytes: {}", bytes, errno_text());

  const auto address = reinterpret_cast<std::uintptr_t>(reserved);
  const std::size_t lead = slack == 0 ? 0 : round_up(address, huge_page_size) - address;
  pages_ = {static_cast<std::byte*>(reserved) + lead, Unmap{length + slack - lead}};
  if (lead != 0) munmap(reserved, lead);
  if (mmap(data(), length, PROT_READ | PROT_WRITE, flags | MAP_FIXED, fd, static_cast<off_t>(offset)) ==
      MAP_FAILED) {
    fail<OutOfMemory>("cannot allocate {} bytes: {}", bytes, errno_text());
  }
}

Pages::Pages(std::size_t bytes) : Pages(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1) { touch(); }

Pages Pages::huge(std::size_t bytes) {
  Pages pages(in_whole_pages(bytes), MAP_PRIVATE | MAP_ANONYMOUS, -1);
  if (gets_huge_pages(bytes)) madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
  pages.touch();
  pages.size_ = bytes;
  return pages;
}

void Pages::touch() {
  for (std::size_t offset = 0; offset < size_; offset += page_size) data()[offset] = std::byte{0};
}

Pages Pages::of_file(int fd, std::size_t offset, std::size_t bytes) {
  return {bytes, MAP_SHARED, fd, offset};
}

void Pages::Unmap::operator()(std::byte* address) const { munmap(address, length); }

}  // namespace util
}  // namespace fabmark
