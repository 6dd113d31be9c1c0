#include "stand_in/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "stand_in/located.hpp"
#include "util/descriptor.hpp"
#include "util/memory.hpp"

namespace fabmark::stand_in {
namespace {

using namespace compute;

enum class Kind { own, mapped, pinned };

/// Device memory is a file, whose first page counts the other processes that have it mapped.
struct Block {
  Kind kind;
  int device;
  std::size_t size;
  std::byte* backing;
  Descriptor file;

  std::atomic_ref<int> mappers() const {
    return std::atomic_ref(*reinterpret_cast<int*>(backing - page_size));
  }
};

struct Claim {
  pid_t process;
  int file;
  std::size_t size;
};

std::mutex mutex;
std::map<const std::byte*, Block> blocks;

/// The block that holds `address` or ends there, and the offset in it.
std::pair<const Block*, std::size_t> find(const void* address) {
  const std::scoped_lock lock(mutex);
  const auto after = blocks.upper_bound(static_cast<const std::byte*>(address));
  if (after == blocks.begin()) return {};
  const auto& [base, block] = *std::prev(after);
  const auto offset = static_cast<std::size_t>(static_cast<const std::byte*>(address) - base);
  return {offset <= block.size ? &block : nullptr, offset};
}

std::byte* map_pages(std::size_t bytes, int protection, int file = -1) {
  void* pages = mmap(nullptr, bytes + page_size, protection,
                     file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
  demand(pages != MAP_FAILED, "there is memory to map");
  return static_cast<std::byte*>(pages);
}

void release(std::byte* base) {
  const std::scoped_lock lock(mutex);
  const Block& block = blocks.at(base);
  if (block.kind == Kind::own)
    demand(block.mappers() == 0, "memory is freed only once no process has it mapped");
  if (block.kind == Kind::mapped) --block.mappers();
  if (block.kind != Kind::pinned) munmap(block.backing - page_size, block.size + page_size);
  munmap(base, block.size + page_size);
  blocks.erase(base);
}

std::shared_ptr<std::byte> add_block(Kind kind, int device, std::size_t size, Descriptor file) {
  constexpr int writable = PROT_READ | PROT_WRITE;
  std::byte* base = map_pages(size, kind == Kind::pinned ? writable : PROT_NONE);
  std::byte* backing = kind == Kind::pinned ? base : map_pages(size, writable, file.get()) + page_size;
  const std::scoped_lock lock(mutex);
  const Block& block =
      blocks.emplace(base, Block{kind, device, size, backing, std::move(file)}).first->second;
  if (kind == Kind::mapped) ++block.mappers();
  return {base, release};
}

std::size_t bytes_in_use() {
  const std::scoped_lock lock(mutex);
  std::size_t bytes = 0;
  for (const auto& entry : blocks) bytes += entry.second.kind == Kind::own ? entry.second.size : 0;
  return bytes;
}

}  // namespace

void demand(bool kept, const char* rule) {
  if (kept) return;
  std::fprintf(stderr, "stand-in: %s\n", rule);
  std::abort();
}

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

Allocation allocate_on(int device, std::size_t bytes) {
  if (bytes_in_use() + bytes > setting("STAND_IN_BYTES", std::uint64_t{1} << 32))
    fail<OutOfMemory>("cannot allocate {} bytes on the stand-in: out of memory", bytes);
  Descriptor file(memfd_create("stand-in", MFD_CLOEXEC));
  demand(ftruncate(file.get(), static_cast<off_t>(page_size + bytes)) == 0, "there is memory for a file");
  return {add_block(Kind::own, device, bytes, std::move(file)), bytes};
}

Allocation allocate_pinned(std::size_t bytes) {
  Allocation pinned{add_block(Kind::pinned, -1, bytes, {}), bytes};
  std::memset(pinned.data(), 0xa5, bytes);
  return pinned;
}

Device::IpcHandle handle_for(const std::byte* base) {
  const auto [block, offset] = find(base);
  demand(block != nullptr && block->kind == Kind::own && offset == 0,
         "an IPC handle is for the base of an allocation");
  const Claim claim{getpid(), block->file.get(), block->size};
  Device::IpcHandle handle{};
  std::memcpy(handle.data(), &claim, sizeof claim);
  return handle;
}

std::shared_ptr<std::byte> map_on(int device, const Device::IpcHandle& handle) {
  Claim claim{};
  std::memcpy(&claim, handle.data(), sizeof claim);
  demand(claim.process != getpid(), "an IPC handle is for other processes");
  if (setting("STAND_IN_NO_IPC", 0) != 0) throw FabricError("the stand-in refuses IPC");
  Descriptor file(open(fmt::format("/proc/{}/fd/{}", claim.process, claim.file).c_str(), O_RDWR | O_CLOEXEC));
  if (!file) throw FabricError("the stand-in cannot map a neighbour's memory");
  return add_block(Kind::mapped, device, claim.size, std::move(file));
}

std::byte* backing_of(const std::byte* first, std::size_t bytes, bool may_be_pinned) {
  const auto [block, offset] = find(first);
  demand(block != nullptr && (may_be_pinned || block->kind != Kind::pinned),
         "a kernel uses device memory, and a copy that or pinned memory");
  demand(bytes <= block->size - offset, "work stays within its allocations");
  return block->backing + offset;
}

}  // namespace fabmark::stand_in

fabmark::stand_in::Located fabmark_stand_in_locate(const void* address) noexcept {
  using namespace fabmark::stand_in;
  const auto [block, offset] = find(address);
  if (block == nullptr || block->kind == Kind::pinned) return {};
  return {block->backing + offset, block->size - offset, block->device};
}
