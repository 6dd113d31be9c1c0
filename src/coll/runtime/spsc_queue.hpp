#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>

#include "util/memory.hpp"

namespace fabmark::coll {

/// A lock-free queue from one thread to one other. Each thread releases its own index after it has written or
/// read an item, and acquires the other's before it does. Its own index needs no order, as it alone writes
/// it.
template <class Item, std::size_t Capacity>
class SpscQueue {
 public:
  /// False if it is full. Sequentially consistent, so that the producer can then ask whether the consumer
  /// sleeps.
  [[nodiscard]] bool push(const Item& item) {
    const std::size_t tail = tail_.load(std::memory_order_relaxed);
    if (tail - head_.load(std::memory_order_acquire) == Capacity) return false;
    items_[tail % Capacity] = item;
    tail_.store(tail + 1);
    return true;
  }

  /// Only the consumer may ask.
  bool empty() const { return head_.load(std::memory_order_relaxed) == tail_.load(); }

  std::optional<Item> pop() {
    if (empty()) return std::nullopt;
    const std::size_t head = head_.load(std::memory_order_relaxed);
    const Item item = items_[head % Capacity];
    head_.store(head + 1, std::memory_order_release);
    return item;
  }

 private:
  alignas(cache_line) std::atomic<std::size_t> head_ = 0;
  alignas(cache_line) std::atomic<std::size_t> tail_ = 0;
  std::array<Item, Capacity> items_{};
};

}  // namespace fabmark::coll
