#include "compute/cpu/pack.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace fabmark::compute {
namespace {

/// Evenly spaced blocks, in bytes.
struct Spacing {
  std::ptrdiff_t offset;
  std::ptrdiff_t stride = 0;
};

struct BlockCopy {
  std::byte* to;
  std::ptrdiff_t to_stride;
  const std::byte* from;
  std::ptrdiff_t from_stride;
  std::ptrdiff_t length;
  std::ptrdiff_t count;
};

/// For a length from `Size` to twice that: one move of a fixed size, or two that overlap.
template <std::ptrdiff_t Size>
void copy_short_blocks(BlockCopy copy) {
  const auto [to, to_stride, from, from_stride, length, count] = copy;
  if (length == Size) {
#pragma GCC unroll 4
    for (std::ptrdiff_t i = 0; i < count; ++i) std::memcpy(to + i * to_stride, from + i * from_stride, Size);
    return;
  }
  for (std::ptrdiff_t i = 0, rest = length - Size; i < count; ++i) {
    std::memcpy(to + i * to_stride, from + i * from_stride, Size);
    std::memcpy(to + i * to_stride + rest, from + i * from_stride + rest, Size);
  }
}

void copy_blocks(BlockCopy copy) {
  const auto [to, to_stride, from, from_stride, length, count] = copy;
  if (to_stride == length && from_stride == length) {
    std::memcpy(to, from, static_cast<std::size_t>(length * count));
    return;
  }
  if (length < 4) return copy_short_blocks<2>(copy);
  if (length < 8) return copy_short_blocks<4>(copy);
  if (length < 16) return copy_short_blocks<8>(copy);
  if (length < 32) return copy_short_blocks<16>(copy);
  if (length < 64) return copy_short_blocks<32>(copy);
  if (length < 128) return copy_short_blocks<64>(copy);
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    std::memcpy(to + i * to_stride, from + i * from_stride, static_cast<std::size_t>(length));
  }
}

}  // namespace

Packer::Packer(const Layout& layout)
    : element_size_(static_cast<std::ptrdiff_t>(size_of(layout.type()))),
      extent_(layout.extent() * element_size_) {
  for (const Layout::Run& run : layout.runs()) {
    const auto length = static_cast<std::ptrdiff_t>(run.length) * element_size_;
    const auto count = static_cast<std::ptrdiff_t>(run.count);
    runs_.push_back({size_, run.offset * element_size_, length, count, run.stride * element_size_});
    size_ += length * count;
  }
  // Items are visited once for each of their blocks, so a batch of them has to stay in the cache.
  constexpr std::ptrdiff_t batch_bytes = 8192;
  const bool one_block = runs_.size() == 1 && runs_[0].count == 1;
  batch_ = one_block ? std::numeric_limits<std::ptrdiff_t>::max()
                     : std::max<std::ptrdiff_t>(
                           batch_bytes / std::max({size_, extent_, -extent_, element_size_}), 1);
}

/// Calls `move(in_array, in_packed, length, count)` for sets of blocks that together make up the range.
template <class Move>
void Packer::walk(std::size_t first, std::size_t count, const Move& move) const {
  const auto end = static_cast<std::ptrdiff_t>(first + count) * element_size_;
  for (auto at = static_cast<std::ptrdiff_t>(first) * element_size_; at < end;) {
    const std::ptrdiff_t item = at / size_;
    const std::ptrdiff_t begin = at % size_;
    if (begin == 0 && end - at >= size_) {
      const std::ptrdiff_t items = std::min((end - at) / size_, batch_);
      walk_items(item, items, move);
      at += items * size_;
    } else {
      const std::ptrdiff_t length = std::min(end - at, size_ - begin);
      walk_part(item, begin, begin + length, move);
      at += length;
    }
  }
}

/// Whole items, iterating innermost over the items or over the blocks of a run, whichever are more.
template <class Move>
void Packer::walk_items(std::ptrdiff_t item, std::ptrdiff_t items, const Move& move) const {
  for (const Run& run : runs_) {
    const std::ptrdiff_t array = item * extent_ + run.offset;
    const std::ptrdiff_t packed = item * size_ + run.packed_offset;
    if (run.count <= items) {
      for (std::ptrdiff_t i = 0; i < run.count; ++i) {
        move({array + i * run.stride, extent_}, {packed + i * run.length, size_}, run.length, items);
      }
    } else {
      for (std::ptrdiff_t i = 0; i < items; ++i) {
        move({array + i * extent_, run.stride}, {packed + i * size_, run.length}, run.length, run.count);
      }
    }
  }
}

/// The packed bytes from `begin` to `end` of one item.
template <class Move>
void Packer::walk_part(std::ptrdiff_t item, std::ptrdiff_t begin, std::ptrdiff_t end,
                       const Move& move) const {
  const auto starts_by_begin = [begin](const Run& run) { return run.packed_offset <= begin; };
  auto run = std::partition_point(runs_.begin(), runs_.end(), starts_by_begin) - 1;
  while (begin < end) {
    const std::ptrdiff_t block = (begin - run->packed_offset) / run->length;
    const std::ptrdiff_t skipped = (begin - run->packed_offset) % run->length;
    const std::ptrdiff_t length = std::min(run->length - skipped, end - begin);
    const std::ptrdiff_t blocks =
        length < run->length ? 1 : std::min(run->count - block, (end - begin) / length);
    move({item * extent_ + run->offset + block * run->stride + skipped, run->stride},
         {item * size_ + begin, length}, length, blocks);
    begin += length * blocks;
    if (begin == run->packed_offset + run->length * run->count) ++run;
  }
}

void Packer::pack(const std::byte* origin, std::size_t first, std::size_t count, std::byte* packed) const {
  const auto start = static_cast<std::ptrdiff_t>(first) * element_size_;
  walk(first, count, [=](Spacing array, Spacing tile, std::ptrdiff_t length, std::ptrdiff_t blocks) {
    copy_blocks(
        {packed + (tile.offset - start), tile.stride, origin + array.offset, array.stride, length, blocks});
  });
}

void Packer::unpack(const std::byte* packed, std::size_t first, std::size_t count, std::byte* origin) const {
  const auto start = static_cast<std::ptrdiff_t>(first) * element_size_;
  walk(first, count, [=](Spacing array, Spacing tile, std::ptrdiff_t length, std::ptrdiff_t blocks) {
    copy_blocks(
        {origin + array.offset, array.stride, packed + (tile.offset - start), tile.stride, length, blocks});
  });
}

}  // namespace fabmark::compute
