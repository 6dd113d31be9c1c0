#pragma once

#include <list>
#include <memory>

#include "coll/backends/backend.hpp"
#include "fabmark/communicator.hpp"

// The public headers declare three classes in fabmark::detail, so that they need not name fabmark::coll. Two
// are defined here, and PlanState in plan.cpp.
namespace fabmark::detail {

class Context : public coll::Context {
 public:
  using coll::Context::Context;

  /// The runs that Plan::start has begun and that have not finished, the oldest first.
  std::list<PlanState*> started;
};

/// Gives the benchmarks, the layer under MPI and the tests what the public classes hide.
struct Internals {
  static Communicator communicator_over(std::shared_ptr<Context> context) {
    return Communicator(std::move(context));
  }
  static coll::Context& context(const Communicator& communicator) { return *communicator.context_; }
  static coll::BackendInstance& backend(const Plan& plan);
  static const coll::Request& request(const Plan& plan);
  static Plan make_plan(const Communicator& communicator, coll::Request request);

  /// For a request that is known to be valid.
  static Plan make_tuned_plan(const Communicator& communicator, coll::Request request,
                              const coll::Problem& problem);

  /// The same with no other choices than the request has.
  static Plan make_plan(const Communicator& communicator, coll::Request request,
                        const coll::Problem& problem);

  /// As Plan::rebind, for buffers that are known to suit the plan.
  static void rebind(Plan& plan, const void* in, void* out);
};

}  // namespace fabmark::detail
