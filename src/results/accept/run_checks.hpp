#pragma once

#include <filesystem>

#include "results/accept/acceptance.hpp"
#include "util/watchdog.hpp"

namespace fabmark::results {

/// Runs each command, keeps what it prints in `folder`, and judges that. `timeout` is for checks that have
/// none of their own.
void run_checks(Acceptance& acceptance, const std::filesystem::path& folder, Duration timeout,
                Watchdog& watchdog);

}  // namespace fabmark::results
