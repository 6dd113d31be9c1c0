#include "bench/p2p/stream_cores.hpp"

#include <algorithm>
#include <utility>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::bench {

std::vector<cpu_set_t> own_cores(std::span<const cpu_set_t> cores, std::size_t index, std::size_t sharers) {
  std::vector<cpu_set_t> own;
  for (std::size_t i = index % cores.size(); i < cores.size(); i += sharers)
    own.push_back(cores[cores.size() - 1 - i]);
  return own;
}

cpu_set_t next_core(std::span<const cpu_set_t> cores, std::span<const cpu_set_t> taken,
                    const cpu_set_t& near_card) {
  return std::ranges::min(cores, {}, [&](const cpu_set_t& core) {
    cpu_set_t both;
    CPU_AND(&both, &core, &near_card);
    const auto uses =
        std::ranges::count_if(taken, [&](const cpu_set_t& each) { return CPU_EQUAL(&each, &core); });
    return std::pair(uses, CPU_COUNT(&both) == 0);
  });
}

cpu_set_t parse_cores(std::string_view list) {
  cpu_set_t cores{};
  for (const std::string_view range : split(list, ',')) {
    const std::size_t dash = range.find('-', 1);
    const std::uint64_t first = parse_whole(range.substr(0, dash), 0, CPU_SETSIZE - 1);
    const std::uint64_t last =
        dash == std::string_view::npos ? first : parse_whole(range.substr(dash + 1), first, CPU_SETSIZE - 1);
    for (std::uint64_t core = first; core <= last; ++core) CPU_SET(core, &cores);
  }
  return cores;
}

void bind_thread(const cpu_set_t& cores) {
  // The kernel drops the cores that it does not allow, and fails only if none is left.
  cpu_set_t bound{};
  if (sched_setaffinity(0, sizeof cores, &cores) == 0) sched_getaffinity(0, sizeof bound, &bound);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &cores) && !CPU_ISSET(core, &bound))
      fail<UsageError>("core {} does not exist, or this process may not use it", core);
  }
}

}  // namespace fabmark::bench
