#pragma once

#include <string>

#include "results/accept/check.hpp"

namespace fabmark::results {

/// Reads the TOML of docs/accept.md. The `given` variables override the file's. Those that only commands use
/// need no value unless `will_run`. A mistake is a UsageError with the file and line.
LimitsFile read_limits(const std::string& path, const Variables& given, bool will_run);

}  // namespace fabmark::results
