#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Lets rows be appended to a CSV file of an earlier schema.
namespace fabmark::results {

/// How many columns this line has if it is the header of any schema, and otherwise 0.
std::size_t columns_in_header(std::string_view line);

/// Replaces the file by one with today's header, whose rows have empty cells for the columns that they lack.
/// All other bytes stay. A failure leaves the old file.
void add_missing_columns(const std::string& path);

}  // namespace fabmark::results
