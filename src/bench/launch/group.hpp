#pragma once

#include <vector>

#include "coll/plan/internals.hpp"

namespace fabmark::bench {

/// Groups of a job's ranks, which each run the same collective at the same time. No rank is in two.
using Partition = std::vector<std::vector<int>>;

/// How a job's ranks are dealt to its groups.
enum class GroupOrder {
  block,   ///< consecutive ranks, as for tensor parallelism
  cyclic,  ///< rank r goes to group r mod N, as for data parallelism
};

constexpr auto names_of(GroupOrder) { return std::array{"block", "cyclic"}; }

Partition equal_groups(int ranks, int groups = 1, GroupOrder order = GroupOrder::block);

/// The group of a partition that this rank is in. A rank that is in none has a communicator to itself.
class Group {
 public:
  /// The whole job, on its own communicator.
  explicit Group(const Communicator& job);

  /// All ranks together. Makes a new communicator for each group.
  Group(const Communicator& job, Partition groups, bootstrap::Routing routing);

  coll::Context& context() const { return detail::Internals::context(communicator); }
  bool has_this_rank() const { return index < std::ssize(partition); }

  /// Whether every rank is in a group, and all groups lie alike on nodes and sockets. They then make the same
  /// choices.
  bool are_all_alike(const topo::Topology& job) const;

  const Partition partition;
  const int index;  ///< in the partition; beyond it for a rank that is in no group
  Communicator communicator;

 private:
  Hook progress_;
};

}  // namespace fabmark::bench
