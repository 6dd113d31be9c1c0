#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "coll/plan/internals.hpp"
#include "pmpi/call.hpp"

namespace fabmark::pmpi {

/// Runs MPI's calls on a communicator of the library.
class Runner {
 public:
  /// `comm` is the program's.
  Runner(Communicator communicator, MPI_Comm comm);

  coll::Context& context() const { return detail::Internals::context(communicator_); }

  /// All ranks together, and all get the same. It is timed once for each power of two of the size.
  bool is_faster_than_mpi(const Signature& signature, bool shared);

  /// All ranks together. A plan for `shared` memory copies any other.
  Plan make_plan(const Call& call, bool shared);
  void run(Plan& plan, const Call& call, bool shared);

 private:
  /// Where the plan finds a call's buffers: in the program's memory, or in copies.
  struct Places {
    std::byte* send;
    std::byte* receive;
    bool copies_send;
    bool copies_receive;
  };

  bool beats_mpi(const coll::ValidRequest& request) const;
  Places rebind(Plan& plan, const Call& call, bool shared);
  Places places_for(const Call& call, bool shared, bool copies_all);
  std::pair<std::byte*, std::byte*> input_and_output(const Signature& signature, const Places& places) const;
  static coll::Problem problem_of(const Signature& signature);
  coll::ValidRequest request_of(const Signature& signature, bool shared, std::byte* input,
                                std::byte* output) const;

  Communicator communicator_;
  MPI_Comm comm_;
  int rank_;
  int ranks_;
  std::map<std::tuple<coll::Collective, int, bool, bool>, bool>
      faster_;  // by size class, shared and in place
  std::shared_ptr<coll::Segment> send_copy_;
  std::shared_ptr<coll::Segment> receive_copy_;
};

}  // namespace fabmark::pmpi
