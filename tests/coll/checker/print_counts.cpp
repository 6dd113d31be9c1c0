// Prints the counts for full nodes that docs/methods.md explains.
#include <fmt/core.h>

#include "coll/checker/full_nodes.hpp"

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace fabmark;
  using namespace coll;
  for (const Collective collective : counted_collectives) {
    for (const Algorithm algorithm : {Algorithm::mesh, Algorithm::hierarchical}) {
      fmt::print("| {} | {} |", name_of(collective), name_of(algorithm));
      for (const char* text : full_nodes) {
        const auto topology = topo::Topology::parse(text);
        const CountedCase each{
            .collective = collective, .count = 2'000'003, .in_place = true, .algorithm = algorithm};
        const NodeCounts counts = each.counts_on(topology);
        fmt::print(" {} / {} / {:.3g} / {:.1f} |", counts.lines_with_two_writers, counts.most_flag_readers,
                   static_cast<double>(counts.between_sockets) /
                       static_cast<double>(each.least_between_sockets(topology)),
                   static_cast<double>(counts.scratch_bytes) / MiB);
      }
      fmt::print("\n");
    }
  }
}
