#pragma once

#include <cstddef>
#include <string>

#include "results/schema/csv_records.hpp"
#include "util/units.hpp"

// Lets rows be appended to a CSV file of an earlier schema.
namespace fabmark::results {

inline constexpr std::size_t longest_appended_row = 64 * MiB;

/// Whether the cells are the header that fabmark writes, in any schema.
bool is_result_header(const CsvCells& cells);

/// Replaces the file by one with today's header, whose rows have empty cells for the columns that they lack.
/// All other text stays. A failure leaves the old file.
void add_missing_columns(const std::string& path);

}  // namespace fabmark::results
