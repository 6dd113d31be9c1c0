#pragma once

#include <string>
#include <vector>

#include "bench/harness/reporter.hpp"
#include "bench/p2p/session.hpp"

// Lists the rows of a run, and names and describes them.
namespace fabmark::bench {

struct RowSpec {
  RunPoint point;
  std::string skipped;  ///< why it cannot be measured
};

/// Throws a UsageError if something that was asked for by name cannot be measured.
std::vector<RowSpec> list_rows(const TwoHostOptions& options, const Session& session);

/// Fills in what was measured, but no figure.
void name_row(const Channel& channel, const RunPoint& point, Result& row);

Table table_for(const TwoHostOptions& options);

/// What the table's figures mean.
std::string conventions_of(const RunConfig& config, const results::RateUnit& unit);

/// The same in one line, for the columns of a terminal.
std::string screen_legend_of(const RunConfig& config, std::size_t streams);

}  // namespace fabmark::bench
