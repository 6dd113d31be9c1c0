#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "coll/algorithms/task.hpp"

namespace fabmark::coll {

/// What a checker throws when it finds a mistake.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An element that remembers which inputs it is the sum of, and in which order.
struct SymbolicValue {
  std::uint32_t sum = 0;    ///< of random numbers, one for each input: wrong if one is lost or doubled
  std::uint32_t order = 0;  ///< a hash of the expression over the ranks; its last byte is roundings()

  /// The most times that any term has been rounded to the elements' type, up to 255.
  unsigned roundings() const { return order & 0xFF; }
  SymbolicValue rounded() const;

  friend SymbolicValue operator+(SymbolicValue left, SymbolicValue right);
  SymbolicValue divided() const;
  bool operator==(const SymbolicValue&) const = default;
};

/// The memory of all ranks, with what each collective must leave in it.
class Model {
 public:
  Model(const Problem& problem, const topo::Topology& topology);

  /// Empty if the range lies outside its buffer. Scratch grows as needed, which moves it.
  std::span<SymbolicValue> at(int rank, BufferRef ref, std::size_t length);

  /// What is wrong with the final state, or nothing.
  std::string mistake();

  /// The distinct orders of the first tile's results, on all ranks.
  std::set<std::uint32_t> orders();

 private:
  std::vector<SymbolicValue>& area(int rank, Area area) { return memory_[rank][index_of(area)]; }
  SymbolicValue original(int rank, BufferRef ref) const;
  SymbolicValue expected(int rank, std::size_t block, std::size_t index);
  std::string wrong_result(int rank);
  std::string stray_write(int rank);

  Problem problem_;
  Tiling tiling_;  // only its first tile is checked
  const topo::Topology& topology_;
  std::vector<PerArea<std::vector<SymbolicValue>>> memory_;  // by rank
  std::vector<Task> tasks_;
  std::vector<SymbolicValue> totals_;
};

}  // namespace fabmark::coll
