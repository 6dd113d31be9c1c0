#pragma once

#include <map>

#include "pmpi/team.hpp"

namespace fabmark::pmpi {

/// Gives each of the program's communicators its team.
///
/// Unless threads call MPI at once, ranks make their blocking collectives in one order over all
/// communicators. Those with the same ranks can then share a team, and a new one costs no set-up.
class Teams {
 public:
  /// All ranks of the job together.
  explicit Teams(Job& job);

  /// Null unless there is a team already. All members get the same answer.
  std::shared_ptr<Team> find(MPI_Comm comm, const std::vector<int>& members) const;

  /// All ranks of `comm` together.
  std::shared_ptr<Team> make(MPI_Comm comm, const std::vector<int>& members);

 private:
  Job& job_;
  std::shared_ptr<Team> world_;
  std::map<std::vector<int>, std::shared_ptr<Team>> shared_;
  std::atomic<unsigned> made_ = 0;
};

}  // namespace fabmark::pmpi
