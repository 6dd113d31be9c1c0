#pragma once

#include <string>

#include "results/accept/check.hpp"

namespace fabmark::results {

/// The TOML for `file`, with each limit loosened by `margin_percent`. Only the
/// variables of commands stay variables.
std::string limits_toml(const LimitsFile& file, double margin_percent);

}  // namespace fabmark::results
