#include "coll/runtime/control_block.hpp"

#include <atomic>
#include <cstring>
#include <list>

#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {
namespace {

static_assert(sizeof(ControlHeader) <= AddressMap::line_pair);

using Memory = ControlBlock::Memory;

/// The blocks of this process's destroyed plans, the latest first, and memory for new ones.
class SpareBlocks {
 public:
  static SpareBlocks& of_this_process() {
    static auto* const blocks = new SpareBlocks;
    return *blocks;
  }

  Memory take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(spares_, [bytes](const Spare& spare) {
      return spare.block.size >= bytes && spare.block.size <= 4 * std::max(bytes, page_size) &&
             spare.is_unused();
    });
    if (found == spares_.end()) return cut(bytes);
    Memory block = std::move(found->block);
    spares_.erase(found);
    return block;
  }

  void add(Memory block, std::vector<std::shared_ptr<Segment>> held) {
    const std::scoped_lock lock(mutex_);
    spares_.push_front({std::move(block), std::move(held)});
    std::size_t blocks = 0;
    std::size_t bytes = 0;
    spares_.remove_if([&](const Spare& spare) {
      bytes += spare.block.size;
      const bool wanted = ++blocks <= most_spare_blocks && bytes <= most_spare_bytes && spare.held.empty();
      return !wanted && spare.is_unused();
    });
  }

 private:
  struct Spare {
    Memory block;
    std::vector<std::shared_ptr<Segment>> held;

    bool is_unused() const {
      return std::atomic_ref(ControlHeader::in(block.data()).users).load(std::memory_order_acquire) == 0;
    }
  };

  /// Small blocks share a huge page, which takes far less time to get than its parts.
  Memory cut(std::size_t bytes) {
    SharedHeap& heap = SharedHeap::of_this_process();
    if (bytes > huge_page_size / 4) return {heap.allocate(bytes), 0, in_whole_pages(bytes)};
    const std::size_t size = round_up(bytes, page_size);
    if (uncut_.size < size) uncut_ = {heap.allocate(huge_page_size), 0, huge_page_size};
    uncut_.size -= size;
    return {uncut_.segment, uncut_.size, size};
  }

  std::mutex mutex_;
  Memory uncut_;
  std::list<Spare> spares_;
};

}  // namespace

ControlBlock::ControlBlock(const AddressMap& layout, std::size_t neighbours)
    : memory_(SpareBlocks::of_this_process().take(layout.control_bytes())) {
  std::memset(data(), 0, AddressMap::slots_offset);
  for (std::size_t at = AddressMap::slots_offset; at < layout.slots_end(); at += layout.slot_bytes())
    std::memset(data() + at, 0, sizeof(std::uint64_t));
  std::memset(data() + layout.slots_end(), 0, layout.control_bytes() - layout.slots_end());
  header().users = neighbours;
}

ControlBlock::~ControlBlock() { SpareBlocks::of_this_process().add(std::move(memory_), std::move(held_)); }

void ControlBlock::let_go(ControlHeader& header) {
  std::atomic_ref(header.users).fetch_sub(1, std::memory_order_release);
}

}  // namespace fabmark::coll
