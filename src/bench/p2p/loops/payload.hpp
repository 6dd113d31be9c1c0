#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bench/p2p/loops/config.hpp"

namespace fabmark::bench {

/// SplitMix64's mixer: neighbouring inputs give unrelated outputs.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

/// Test data that differs by sender, round, slot and position, so that a stale or misplaced byte shows.
class Payload {
 public:
  Payload(Side sender, std::uint64_t round, std::uint64_t slot)
      : seed_(scramble((round * max_window + slot) * 2 + static_cast<std::uint64_t>(sender) + 1)) {}

  void fill(std::span<std::byte> bytes) const { write(bytes, 0); }

  /// Makes every byte differ from the one that should arrive.
  void poison(std::span<std::byte> bytes) const { write(bytes, ~std::uint64_t{0}); }

  std::uint64_t count_wrong(std::span<const std::byte> bytes) const;

 private:
  std::uint64_t word(std::size_t index) const { return seed_ + index * 0x9e3779b97f4a7c15; }
  void write(std::span<std::byte> bytes, std::uint64_t flip) const;

  std::uint64_t seed_;
};

}  // namespace fabmark::bench
