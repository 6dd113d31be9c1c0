#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace fabmark {
inline namespace util {

inline constexpr std::size_t max_sizes = 100'000;

/// The value of -S: a list of sizes ("8,64,1M") and doubling ranges ("8:1M"), "all", or fabtests' "l:a,b,c"
/// and "r:start,step,end". A size that is given twice is measured once.
std::vector<std::uint64_t> parse_sizes(std::string_view text);

}  // namespace util
}  // namespace fabmark
