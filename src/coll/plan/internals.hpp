#pragma once

#include <list>
#include <memory>

#include "coll/backends/backend.hpp"
#include "coll/select/selector.hpp"
#include "fabmark/communicator.hpp"

// The public headers declare three classes in fabmark::detail, so that they need not name fabmark::coll. Two
// are defined here, and PlanState in plan.cpp.
namespace fabmark::detail {

/// What a Communicator and its plans share. It is destroyed with the last of them.
class CommunicatorState : public coll::Context {
 public:
  using Context::Context;

  coll::Selector selector{*this};

  /// The runs that Plan::start has begun and that have not finished, the oldest first.
  std::list<PlanState*> started;
};

/// Gives the benchmarks, the layer under MPI and the tests what the public classes hide.
struct Internals {
  static Communicator communicator_over(std::shared_ptr<CommunicatorState> state) {
    return Communicator(std::move(state));
  }
  static CommunicatorState& context(const Communicator& communicator) { return *communicator.state_; }
  static const coll::ValidRequest& request(const Plan& plan);
  static const coll::Decision& decision(const Plan& plan);
  static coll::BackendInstance& backend(const Plan& plan);

  /// All ranks together. Validates the request, resolves it and has a back end set it up.
  static Plan make_plan(const Communicator& communicator, coll::Request request);
  static Plan make_valid_plan(const Communicator& communicator, coll::ValidRequest request);

  /// As Plan::rebind, for buffers that are known to suit the plan.
  static void rebind(Plan& plan, const void* in, void* out);
};

}  // namespace fabmark::detail
