#pragma once

#include <list>
#include <mutex>

#include "pmpi/runner.hpp"

namespace fabmark::pmpi {

/// Between nodes, a peer may need a runner's endpoint until it has finished its own last call. But MPI's
/// libraries let ranks free communicators in any order. So a runner is kept here until a nonblocking barrier
/// has ended.
class ClosingRunners {
 public:
  /// Never waits.
  void add(Runner runner) {
    coll::Context& context = runner.context();
    if (context.topology().nodes() == 1 || !context.bootstrap().usable()) return;
    const std::scoped_lock lock(mutex_);
    PMPI_Ibarrier(context.bootstrap().comm(), &closing_.emplace_back(Closing{std::move(runner)}).barrier);
  }

  /// Destroys those that all their ranks have closed, and returns how many are left.
  std::size_t progress() {
    const std::scoped_lock lock(mutex_);
    closing_.remove_if([](Closing& each) {
      coll::Context& context = each.runner.context();
      int done = 0;
      PMPI_Test(&each.barrier, &done, MPI_STATUS_IGNORE);
      try {
        if (done == 0 && context.network_if_open() != nullptr) context.network().progress();
      } catch (const FabricError&) {
        context.abandon_run();  // a peer has closed its end, and so needs this one no more
      }
      if (done != 0) context.abandon_run();  // closes the endpoint without another barrier
      return done != 0;
    });
    return closing_.size();
  }

 private:
  struct Closing {
    Runner runner;
    MPI_Request barrier = MPI_REQUEST_NULL;
  };

  std::mutex mutex_;
  std::list<Closing> closing_;
};

}  // namespace fabmark::pmpi
