// Replaces compute/cpu/threads.cpp. A rank's other cores belong to the program, and merely loading OpenMP can
// pin the process to one core.
#include "compute/cpu/threads.hpp"

namespace fabmark::compute {

Threads default_threads(int /*ranks_sharing_these_cores*/) { return {}; }

void on_threads(std::size_t count, const std::function<void(std::size_t)>& work) {
  for (std::size_t index = 0; index < count; ++index) work(index);
}

}  // namespace fabmark::compute
