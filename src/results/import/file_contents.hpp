#pragma once

#include <filesystem>

namespace fabmark::results {

/// False only if the file is text in which no reader finds results or samples. A file that is damaged, too
/// large, unreadable or not text, such as an archive, may hold the only copy of a measurement.
bool may_hold_measurements(const std::filesystem::path& file);

}  // namespace fabmark::results
