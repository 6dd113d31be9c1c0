#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <string_view>

#include "fabmark/communicator.hpp"
#include "topo/placement.hpp"
#include "util/clock.hpp"

namespace fabmark::pmpi {

/// Which of the calls that the library can run it takes.
enum class Take { faster, all, none };

constexpr auto names_of(Take) { return std::array{"faster", "all", "none"}; }

/// What all communicators of a process have in common: rank 0's settings, and where the ranks run.
class Layer {
 public:
  /// All ranks together, just after MPI has started. If it fails on any rank, all take nothing.
  Layer();

  int rank() const { return rank_; }
  Take take() const { return take_; }
  bool reports() const { return reports_; }

  /// Why nothing is taken though no error has been printed, or empty.
  std::string_view reason_to_pass() const { return reason_to_pass_; }

  /// The ranks of `comm` in MPI_COMM_WORLD. It is empty, on all of them, if they are of several jobs.
  static std::vector<int> members_of(MPI_Comm comm);

  /// All ranks of `comm` together, and all throw or none does.
  Communicator open(MPI_Comm comm, std::span<const int> members) const;

  /// All ranks that share a failure note it, and one of them `prints` it unless it knows of an earlier one. A
  /// rank that has noted one sets up no further communicator.
  void note_failure(std::string_view cause, bool prints);
  bool has_failed() const { return has_failed_; }

 private:
  void read_settings(std::string_view text);

  int rank_ = 0;
  Take take_ = Take::faster;
  bool reports_ = false;
  std::optional<Duration> timeout_;
  std::string_view reason_to_pass_;
  std::optional<topo::Placement> placement_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace fabmark::pmpi
