#pragma once

#include <memory>

#include "coll/runtime/context.hpp"
#include "coll/runtime/engine.hpp"

namespace fabmark::coll {

/// All that a plan on the `hybrid` or `fabric` back end sets up, on all ranks together.
struct Pipeline {
  /// The request must outlive it.
  Pipeline(detail::Context& context, const Request& request, const Problem& problem);

  Tuning tuning;
  bool uses_network = false;
  std::unique_ptr<Workspace> workspace;
  std::unique_ptr<Engine> engine;
};

}  // namespace fabmark::coll
