#pragma once

#include <sched.h>

#include <span>
#include <string_view>
#include <vector>

// Which core each stream of a process gets.
namespace fabmark::bench {

/// The cores that are left for the `index`th of `sharers` processes, which may all use `cores`. They count
/// from the last, since the first cores take most interrupts. If there are too few, processes share them.
std::vector<cpu_set_t> own_cores(std::span<const cpu_set_t> cores, std::size_t index, std::size_t sharers);

/// The core with the fewest streams in `taken`. Among equals, the first one in `near_card` wins.
cpu_set_t next_core(std::span<const cpu_set_t> cores, std::span<const cpu_set_t> taken,
                    const cpu_set_t& near_card);

/// "0,2-4", as --pin-core and the kernel write them.
cpu_set_t parse_cores(std::string_view list);

/// Binds the calling thread, and those that it starts. Throws a UsageError if it may not use all of them.
void bind_thread(const cpu_set_t& cores);

}  // namespace fabmark::bench
