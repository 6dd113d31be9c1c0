#include "coll/checker/races.hpp"

namespace fabmark::coll {

std::size_t RaceDetector::begin(const Event& event, Past& past) {
  past.add(events_.size());
  events_.push_back(event);
  return events_.size() - 1;
}

void RaceDetector::read(std::span<const SymbolicValue> elements, const Past& past) {
  for (const SymbolicValue& element : elements) {
    Accesses& earlier = accesses_[&element];
    require_before(earlier.writes, past);
    earlier.reads.push_back(events_.size() - 1);
  }
}

void RaceDetector::write(std::span<const SymbolicValue> elements, const Past& past) {
  for (const SymbolicValue& element : elements) {
    Accesses& earlier = accesses_[&element];
    require_before(earlier.writes, past);
    require_before(earlier.reads, past);
    earlier.writes.assign(1, events_.size() - 1);
    earlier.reads.clear();
  }
}

void RaceDetector::require_before(std::span<const std::size_t> events, const Past& past) const {
  for (const std::size_t event : events) {
    if (past.has(event)) continue;
    const Event& first = events_[event];
    const Event& second = events_.back();
    fail<Fault>("race: nothing orders rank {}'s {} for tile {} and rank {}'s {} for tile {}", first.rank,
                first.what, first.sequence, second.rank, second.what, second.sequence);
  }
}

}  // namespace fabmark::coll
