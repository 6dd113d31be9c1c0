#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace fabmark::results {

using LaunchTime = std::chrono::sys_time<std::chrono::duration<double>>;

/// A date with the year first, as in "2026-03-01", "2026/03/01 02:00" or "2026-03-01T02:00:05.25+01:00".
/// Without a zone it is UTC.
std::optional<LaunchTime> parse_time(std::string_view text);

/// The last date in a file's path, as in "2026-03-01/osu.log" or "osu-20260301-0200.log".
std::optional<LaunchTime> time_in_path(const std::string& path);

/// "2026-03-01"
std::string date_text(LaunchTime time);

/// "2026-03-01 02:00"
std::string time_text(LaunchTime time);

/// "2026-03-01T02:00:00Z"
std::string iso_time_text(LaunchTime time);

}  // namespace fabmark::results
