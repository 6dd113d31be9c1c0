#pragma once

#include <cstdint>

namespace fabmark::bench {

/// SplitMix64. It is cheap enough to seed for every row, and unlike the distributions of <random> it gives
/// the same numbers with every standard library.
class SplitMix {
 public:
  /// Each `stream` of a seed is a sequence of its own.
  SplitMix(std::uint64_t seed, std::uint64_t stream) : state_(mix(mix(seed + increment) + stream)) {}

  std::uint64_t below(std::uint64_t limit) { return next() % limit; }

  /// From 0 up to 1.
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

 private:
  static constexpr std::uint64_t increment = 0x9E3779B97F4A7C15;

  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }

  std::uint64_t next() { return mix(state_ += increment); }

  std::uint64_t state_;
};

}  // namespace fabmark::bench
