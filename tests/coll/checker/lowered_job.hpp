#pragma once

#include <deque>
#include <set>
#include <vector>

#include "coll/checker/instruction_checker.hpp"
#include "coll/checker/model.hpp"
#include "coll/lowering/binder.hpp"

namespace fabmark::coll {

/// The instructions of all ranks, bound to made-up addresses that stand for the elements of a Model.
class LoweredJob {
 public:
  struct Rank {
    AddressMap memory;
    std::vector<InstructionList> lists;  ///< for a full tile, and for the last one if that is shorter
    std::set<int> scratch_readers;
  };

  /// Without a model, elements() must not be called.
  LoweredJob(const Lowering& lowering, const topo::Topology& topology, Model* model);

  const Rank& rank(int rank) const { return ranks_[rank]; }
  std::size_t slots() const { return slots_; }

  /// The rank and the area in which an address lies.
  static std::pair<int, Area> owner_of(const std::byte* address);

  /// The elements behind an address. Throws a Fault unless they lie in one buffer and have this type.
  /// A wide value has two.
  std::span<SymbolicValue> elements(const std::byte* address, std::size_t count, DataType type) const;

 private:
  void lower(int rank, const RankSchedule& schedule);

  const Lowering& lowering_;
  ValidRequest request_;
  const topo::Topology& topology_;
  Model* model_;
  std::size_t slots_;
  std::size_t scratch_bytes_ = 0;
  std::deque<Rank> ranks_;
};

}  // namespace fabmark::coll
