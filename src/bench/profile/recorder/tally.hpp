#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "coll/request/problem.hpp"

// All times here are in nanoseconds. While the program runs they are whole numbers, so that adding them
// raises none of its floating-point flags.
namespace fabmark::bench {

/// What a call is, apart from its size.
struct CallForm {
  coll::Collective collective = coll::Collective::barrier;
  bool uneven = false;  ///< one of MPI's calls with a v
  bool nonblocking = false;
  DataType type = DataType::int8;
  ReduceOp op = ReduceOp::sum;
  bool is_stand_in = false;  ///< fabmark lacks the program's type or operation, and these come closest
  bool in_place = false;

  /// A number below `functions` for each of MPI's functions.
  std::size_t function() const {
    return 4 * static_cast<std::size_t>(collective) + (uneven ? 2 : 0) + (nonblocking ? 1 : 0);
  }
  static constexpr std::size_t functions = 4 * names_of(coll::Collective{}).size();

  auto operator<=>(const CallForm&) const = default;
};

/// One call, as some of its ranks saw it. All ranks of a communicator sample the same calls.
struct CallSample {
  std::uint64_t call = 0;  ///< a hash of its place among the communicator's calls
  int ranks = 1;
  double least_time = 0;
  double sum_of_times = 0;
  double last_start = 0;
  double sum_of_starts = 0;
  int last_rank = 0;
};

/// The calls of one kind on one set of ranks: first as one rank saw them, and then added up over the ranks.
struct Tally {
  struct Member {
    int rank_in_job = 0;
    double time = 0;
    std::vector<double> bytes;  ///< of all calls: in its own block, or for each peer of an uneven alltoall
  };

  static constexpr std::size_t fewest_samples = 128;

  CallForm form;
  int root = 0;
  bool is_binned = false;   ///< the calls differ in their size or root
  std::uint64_t group = 0;  ///< a hash of the communicator's ranks
  int group_size = 0;

  /// The sum of the calls' hashes. It is equal on ranks whose tallies hold the same calls.
  std::uint64_t fingerprint = 0;
  double calls = 0;
  double first_start = 0;
  double time_between = 0;        ///< outside collectives, before each call
  std::map<int, Member> members;  ///< by rank in the communicator
  std::vector<CallSample> samples;
  std::uint64_t sampled_below = UINT64_MAX;

  /// Once all members have been added: how long they together waited for each rank of the job.
  std::map<int, double> waiting_for;

  /// Keeps the samples with the lowest hashes.
  void add(const CallSample& sample);
  void add(const Tally& other);

  bool is_complete() const { return std::ssize(members) == group_size; }

  /// Fills `waiting_for` from the samples. Starts on different ranks can be compared to within `uncertainty`.
  void find_waiting(double uncertainty);

  // Of all members together.
  double time() const;
  double waiting() const;
};

/// What some or all ranks have recorded.
struct Recording {
  struct Activity {
    double calls = 0;
    double time = 0;
  };

  double run_time = 0;
  double final_time = 0;  ///< after the last collective
  Activity point_to_point;
  Activity other_collectives;  ///< that no workload can describe
  Activity other_calls;
  std::vector<Tally> tallies;

  void add(Recording other, double uncertainty);

  /// Ranks can sort the calls with a v into different kinds, as each knows only its own sizes. This makes one
  /// tally of those that did not match, for each function and communicator.
  void pool_unmatched(double uncertainty);

  std::string to_bytes() const;
  static Recording from_bytes(const std::string& bytes);
};

}  // namespace fabmark::bench
