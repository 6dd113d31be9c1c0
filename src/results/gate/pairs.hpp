#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "util/clock.hpp"

namespace fabmark::results {

struct PairOptions {
  std::optional<std::size_t> pairs;   ///< without it, enough for the rows that the first pair prints
  std::optional<std::string> folder;  ///< without it, a new temporary one
  Duration timeout = std::chrono::minutes(30);
};

/// Runs the two commands in pairs, each pair in random order, and keeps what each launch prints.
/// Returns the folders of the two sides. Throws if a launch fails or prints no results.
std::array<std::filesystem::path, 2> run_pairs(const std::array<std::string, 2>& commands,
                                               const PairOptions& options);

}  // namespace fabmark::results
