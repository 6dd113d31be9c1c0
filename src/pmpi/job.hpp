#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <optional>

#include "bootstrap/mpi_bootstrap.hpp"
#include "coll/select/table.hpp"
#include "pmpi/call.hpp"
#include "topo/placement.hpp"

namespace fabmark::pmpi {

/// Which of the calls that the library can run it takes.
enum class Take { faster, all, none };

constexpr auto names_of(Take) { return std::array{"faster", "all", "none"}; }

/// The rule for such calls on so many ranks. Null if there is none, or no table.
const coll::TuningRule* rule_in(const coll::TuningTable* table, const Signature& signature, int ranks);

/// What all ranks settle just after MPI has started.
class Job {
 public:
  /// All ranks together. If some lack the library, it ends the job.
  Job();

  /// A table that names a topology is for communicators of the whole job. Null if none applies.
  const coll::TuningTable* table_for(std::size_t ranks) const;

  /// All ranks that share a failure note it, and one of them `prints` it unless it knows of an earlier one.
  void note_failure(std::string_view cause, bool prints);
  bool has_failed() const { return has_failed_; }

  /// Its communicator is the only one that the library makes, and carries the messages of all teams.
  bootstrap::MpiBootstrap world;

  Take take = Take::faster;
  bool reports = false;
  std::optional<Duration> timeout;
  bool threaded = false;           ///< some rank has MPI_THREAD_MULTIPLE
  Reason obstacle = Reason::none;  ///< to every call
  std::optional<topo::Placement> placement;

 private:
  void read_settings();

  coll::TuningTable table_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace fabmark::pmpi
