#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "coll/checker/model.hpp"

namespace fabmark::coll {

/// The events that are known to have happened before some point, whatever the timing.
class Past {
 public:
  void add(std::size_t event) {
    bits_.resize(std::max(bits_.size(), event / 64 + 1));
    bits_[event / 64] |= std::uint64_t{1} << event % 64;
  }
  void add(const Past& other) {
    bits_.resize(std::max(bits_.size(), other.bits_.size()));
    for (std::size_t i = 0; i < other.bits_.size(); ++i) bits_[i] |= other.bits_[i];
  }
  bool has(std::size_t event) const {
    return event / 64 < bits_.size() && (bits_[event / 64] >> event % 64 & 1) != 0;
  }

 private:
  std::vector<std::uint64_t> bits_;
};

/// Finds two accesses to one element, of which one writes, that nothing puts in order. If one simulated run
/// has none, then every other timing gives the same values.
class RaceDetector {
 public:
  struct Event {
    int rank;
    std::size_t sequence;  ///< of the tile
    const char* what;
  };

  /// Notes an event that follows `past`, adds it to that, and returns its number.
  std::size_t begin(const Event& event, Past& past);

  /// Accesses by the latest event. They throw a Fault at a race.
  void read(std::span<const SymbolicValue> elements, const Past& past);
  void write(std::span<const SymbolicValue> elements, const Past& past);

 private:
  struct Accesses {
    std::vector<std::size_t> writes;  ///< the last, if any
    std::vector<std::size_t> reads;   ///< those since
  };

  void require_before(std::span<const std::size_t> events, const Past& past) const;

  std::vector<Event> events_;
  std::unordered_map<const SymbolicValue*, Accesses> accesses_;
};

}  // namespace fabmark::coll
