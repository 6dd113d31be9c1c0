#pragma once

#include <string_view>

#include "results/import/lines.hpp"
#include "results/import/row_stream.hpp"

// One reader for each kind of file. Each tells `rows` the line that it is on, and throws without naming it.
namespace fabmark::results {

/// False if the text is not JSON.
bool read_json(std::string_view text, RowStream& rows);

/// False if there is no CSV header near the top.
bool read_csv(std::string_view text, RowStream& rows);

/// Picks the tables that benchmarks print out of whatever else is in a log.
void read_tool_output(std::string_view text, RowStream& rows);

}  // namespace fabmark::results
