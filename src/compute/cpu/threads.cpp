#include "compute/cpu/threads.hpp"

#include <omp.h>

#include <algorithm>
#include <cstdlib>

#include "util/error.hpp"
#include "util/units.hpp"

namespace fabmark::compute {
namespace {

std::size_t default_threshold() {
  constexpr const char* variable = "FABMARK_PARALLEL_COPY_SIZE";
  const char* text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return Threads::usual_threshold;
  try {
    return parse_bytes(text);
  } catch (const UsageError& error) {
    fail<UsageError>("{}: {}", variable, error.what());
  }
}

}  // namespace

Threads default_threads(int ranks_sharing_these_cores) {
  const int cores = std::max(omp_get_num_procs() / std::max(ranks_sharing_these_cores, 1), 1);
  return {.count = std::min(cores, omp_get_max_threads()), .threshold = default_threshold()};
}

void on_threads(std::size_t count, const std::function<void(std::size_t)>& work) {
#pragma omp parallel for num_threads(static_cast <int>(count)) schedule(static)
  for (std::size_t index = 0; index < count; ++index) work(index);
}

}  // namespace fabmark::compute
