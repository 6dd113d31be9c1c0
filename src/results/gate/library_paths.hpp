#pragma once

#include <array>
#include <string>

namespace fabmark::results {

/// The loader passes over a wrong LD_LIBRARY_PATH, LD_PRELOAD or FI_PROVIDER_PATH, and both commands then
/// measure the system's library. So this throws a UsageError if the commands set those differently and still
/// loaded the same files. `loaded` is each side's `libraries` cell. Where that cannot tell, the user is told
/// so.
void require_paths_took_effect(const std::array<std::string, 2>& commands,
                               const std::array<std::string, 2>& loaded);

}  // namespace fabmark::results
