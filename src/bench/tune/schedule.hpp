#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/tune/findings.hpp"

namespace fabmark::bench {

/// One collective on one kind of buffers, to be searched at each size.
struct Search {
  CollectiveOptions options;
  Group* group;
  std::function<void(const SizeClass&)> run;
};

/// All ranks together. Runs all searches at their smallest size, then at the next, and so on, with a progress
/// bar on a terminal. A search stops before a size that lacks the memory or would end after the limit.
/// Returns a sentence on what was left out, or nothing.
std::string run_searches(Job& job, const std::vector<Search>& searches, Duration limit);

}  // namespace fabmark::bench
