#pragma once

#include <array>
#include <optional>

#include "pmpi/layer.hpp"
#include "pmpi/runner.hpp"
#include "pmpi/tuning.hpp"

namespace fabmark::pmpi {

/// The recent calls on one of the program's communicators, with a plan for each that is worth one.
///
/// All its ranks must take a call, or all pass it on. So every decision follows from the signatures of the
/// calls so far, which all of them have seen, or from a vote.
class PlanCache {
 public:
  PlanCache(Layer& layer, MPI_Comm comm);
  PlanCache(const PlanCache&) = delete;
  PlanCache& operator=(const PlanCache&) = delete;
  ~PlanCache() { close(); }

  bool is_closed() const { return closed_; }
  const Caller& caller() const { return caller_; }

  /// False if the call is to be passed on. Throws only if the ranks have lost each other.
  bool take(const Call& call);

  /// Frees what is set up, and passes all later calls on. All ranks must do so, but none waits for another.
  void close();

  /// The same for every cache of the process, while no other thread calls MPI. This one waits.
  static void close_all();

 private:
  /// The least that the buffers of all ranks are.
  enum class Memory { with_gaps, ordinary, shared };

  struct Entry {
    std::uint64_t key = 0;
    bool shared = false;
    std::uint64_t last_use = 0;
    Usage usage;
    std::uint64_t next_vote = 0;  ///< in savings
    std::optional<Plan> plan;
  };

  Entry& entry_for(std::uint64_t key);
  void vote(Entry& entry, const Call& call);
  static Memory memory_of(const Call& call);
  bool set_up();
  void limit_scratch();

  Layer& layer_;
  MPI_Comm comm_;
  Caller caller_{};
  bool closed_ = false;
  Usage usage_;
  std::optional<Runner> runner_;
  std::array<Entry, remembered_sets * calls_in_a_set> entries_{};
};

}  // namespace fabmark::pmpi
