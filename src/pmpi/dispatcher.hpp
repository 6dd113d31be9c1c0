#pragma once

#include <optional>

#include "pmpi/teams.hpp"

namespace fabmark::pmpi {

/// Decides who runs each collective on one of the program's communicators.
///
/// All its ranks must take a call, or all pass it on. So every decision follows from the signatures of the
/// calls so far, which all of them have seen, or from a vote.
class Dispatcher {
 public:
  /// Sends no message.
  Dispatcher(Job& job, Teams& teams, MPI_Comm comm);

  /// Why no call on this communicator is taken, or Reason::none.
  Reason obstacle() const { return obstacle_; }
  const Caller& caller() const { return caller_; }

  /// Throws if the ranks have lost each other.
  Outcome run(const Call& call, const PassOn& pass_on);

 private:
  Outcome run_broadcast(const Call& call, const PassOn& pass_on);
  Outcome dispatch(const Call& call, const PassOn& pass_on);
  std::optional<Reason> rule_for(const Signature& signature) const;

  Job& job_;
  Teams& teams_;
  MPI_Comm comm_;
  Reason obstacle_;
  Caller caller_;
  std::vector<int> members_;
  bool one_node_ = false;
  const coll::TuningTable* table_ = nullptr;
  std::shared_ptr<Team> team_;
  std::uint64_t calls_without_a_team_ = 0;

  bool announces_ = job_.take == Take::all;
  std::uint64_t broadcasts_ = 0;  // since the last review
  std::uint64_t broadcast_bytes_ = 0;
};

}  // namespace fabmark::pmpi
