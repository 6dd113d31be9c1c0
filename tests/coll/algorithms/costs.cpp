#include <fmt/core.h>

#include <vector>

#include "coll/algorithms/catalog.hpp"
#include "coll/checker/checker.hpp"

using namespace fabmark;
using namespace topo;
using namespace coll;

namespace {

/// Nodes of two sockets of four ranks.
Topology cluster_of(int ranks) {
  std::vector<Topology::Position> positions(static_cast<std::size_t>(ranks));
  for (int rank = 0; rank < ranks; ++rank) positions[rank] = {rank / 8, rank / 4};
  return Topology(positions);
}

void print_costs(Collective collective, Algorithm algorithm) {
  fmt::print("| {} | {} |", name_of(collective), name_of(algorithm));
  for (const int ranks : {16, 128, 1024}) {
    const Topology topology = cluster_of(ranks);
    const std::size_t count =
        collective == Collective::allreduce || collective == Collective::reduce ? 1024 : 1;
    const Problem problem{.collective = collective, .count = count, .length = count, .element_size = 256};
    const CheckReport found =
        check([algorithm](Task& task) { return steps_of(task, algorithm); }, problem, topology);
    const auto blocks = [count](std::uint64_t elements) {
      return static_cast<double>(elements) / static_cast<double>(count);
    };
    fmt::print(" {} / {} / {:.4g} / {:.5g}{} |", found.rounds, found.messages, blocks(found.elements_sent),
               blocks(found.elements_between_nodes) / topology.nodes(), found.fault);
  }
  fmt::print("\n");
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  fmt::print("| Collective | Algorithm | 16 ranks | 128 ranks | 1024 ranks |\n|---|---|---|---|---|\n");
  for (const Collective collective : all_of_enum<Collective>()) {
    if (collective == Collective::add_first || collective == Collective::gather_first) continue;
    for (const Algorithm algorithm : algorithms_of(collective)) print_costs(collective, algorithm);
  }
}
