#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "pmpi/job.hpp"
#include "pmpi/runner.hpp"
#include "pmpi/trial.hpp"

namespace fabmark::pmpi {

/// Makes the program's call in MPI, and returns its status.
using PassOn = std::function<int()>;

/// Some ranks of the job, in the order of a communicator, and the plans for their recent calls. All of them
/// call each function together. An exception means that they have lost each other.
class Team : public std::enable_shared_from_this<Team> {
 public:
  Team(Job& job, std::vector<bootstrap::Member> members);

  bootstrap::MpiBootstrap& bootstrap() { return runner_.context().bootstrap(); }

  /// Does now what the first call would otherwise have to: maps the node's other ranks, and gets scratch.
  void prepare();

  /// Has the call run in the way that has been the fastest for its like. Unless it `may_pass_on`, MPI gets it
  /// only if setting it up fails. That argument must be the same for all calls of a signature.
  Outcome run(const Call& call, bool may_pass_on, const PassOn& pass_on);

  /// Closes the endpoints of all teams. All ranks of the job together, while no other thread calls MPI.
  static void close_networks(Job& job);

 private:
  struct Entry {
    std::uint64_t key = 0;
    std::uint64_t last_use = 0;
    std::uint64_t padded_calls = 0;
    std::uint64_t calls = 0;  ///< the others
    std::optional<Plan> plan;
    Way way = Way::cached;  ///< of the plan
    bool short_tiles = false;
    std::optional<Trial> trial;
  };

  Entry& entry_for(const Signature& signature);
  Trial trial_for(const Signature& signature, bool may_pass_on);
  Outcome run_padded(const Call& call, const PassOn& pass_on);
  bool has_plan(Entry& entry, const Call& call, Way way);
  void set_up(const std::function<void()>& work);
  bool needs_network() const;
  void open_network();

  Job& job_;
  Runner runner_;
  const coll::TuningTable* table_;
  Reason obstacle_ = Reason::none;  // to every call
  std::uint64_t uses_ = 0;
  std::array<Entry, remembered_sets * calls_in_a_set> entries_{};
};

}  // namespace fabmark::pmpi
