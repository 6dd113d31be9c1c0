#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "results/accept/acceptance.hpp"
#include "util/watchdog.hpp"

namespace fabmark::results {

/// Makes the folder for what the commands print, or a temporary one. Throws if that would overwrite a file.
std::filesystem::path make_output_folder(const std::optional<std::string>& wanted,
                                         std::span<const Check> checks);

/// Runs each command and judges what it prints. `timeout` is for checks that have none of their own.
void run_checks(Acceptance& acceptance, const std::filesystem::path& folder, Duration timeout,
                Watchdog& watchdog);

}  // namespace fabmark::results
