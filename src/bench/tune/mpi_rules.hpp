#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bench/tune/findings.hpp"
#include "coll/backends/mpi_algorithms.hpp"

// Open MPI's rules file. Open MPI picks a rule by the sizes of the communicator and the message alone,
// without the checks that its own choice makes, so a rule may only name an algorithm that is right for every
// call.
namespace fabmark::bench {

/// Which of Open MPI's algorithms a rule may name for one collective.
struct RuleSafety {
  std::vector<std::string_view> safe;  ///< if empty, the collective must not appear in a rules file at all
  std::string_view hazard;             ///< why the others are left out
};

RuleSafety rule_safety(coll::Collective collective);

/// Open MPI's own choice, and then the algorithms that a rule may name for this many ranks.
std::vector<coll::MpiAlgorithm> rule_candidates(coll::Collective collective, int ranks);

struct MpiWinners {
  coll::Collective collective;
  std::vector<Winner<coll::MpiAlgorithm>> ranges;
};

/// The text for coll_tuned_dynamic_rules_filename, in the format that Open MPI 4 and 5 share. It changes
/// nothing for communicators of other sizes than `ranks`.
std::string mpi_rules_text(const std::vector<MpiWinners>& all, int ranks);

}  // namespace fabmark::bench
