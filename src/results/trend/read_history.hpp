#pragma once

#include <span>
#include <string>

#include "results/compare/comparison.hpp"
#include "results/trend/history.hpp"

namespace fabmark::results {

/// Reads files and folders. A launch without `started_at` gets the date in its file's path, or with
/// `use_mtime` the time at which the file was last written. Throws a UsageError if it has no time, or if no
/// row has figures.
History read_history(std::span<const std::string> paths, const CompareOptions& options,
                     bool use_mtime = false);

}  // namespace fabmark::results
