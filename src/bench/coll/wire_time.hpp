#pragma once

#include <optional>
#include <vector>

#include "bench/coll/block_lengths.hpp"
#include "bench/launch/link_speeds.hpp"

// The least time that the links between nodes allow for a collective, whatever its algorithm.
namespace fabmark::bench {

/// The bytes that must cross each node's links.
class NodeTraffic {
 public:
  explicit NodeTraffic(const topo::Topology& topology);

  /// Adds one group's collective. `members` are its ranks in the job.
  void add(const CollectiveOptions& options, Size size, const std::vector<int>& members);
  void add(const NodeTraffic& other, double times);

  /// Empty if nothing crosses between nodes, or the speed of a link that it needs is not known.
  std::optional<double> least_microseconds(const LinkSpeeds& speeds) const;

 private:
  struct Bytes {
    double in = 0;
    double out = 0;
  };

  void add_alltoall(const CollectiveOptions& options, const BlockLengths& lengths,
                    const std::vector<int>& members);

  const topo::Topology* topology_;
  std::vector<Bytes> nodes_;
  double total_ =
      0;  // that all nodes receive together. For an allreduce this exceeds the sum of their own bounds
};

/// Gives the row its `limit_us`. A virtual card can carry more than it reports, so a limit that comes from
/// the cards is left out if the row beats it.
void set_limit(Result& row, std::optional<double> microseconds, const LinkSpeeds& speeds);

}  // namespace fabmark::bench
