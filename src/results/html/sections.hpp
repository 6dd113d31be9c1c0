#pragma once

#include <span>
#include <string>

#include "results/html/series.hpp"
#include "results/html/traces.hpp"

namespace fabmark::results {

/// A section of charts for each benchmark, with its runs, providers and back ends overlaid. Benchmarks that
/// were run at one size only share a table.
std::string benchmark_sections(std::span<const ResultSet> runs, const Traces& traces);

/// A table of the numbers behind some series, with a row for each measurement.
std::string figure_table(std::span<const Series> all);

/// A table of the mpi back end's fastest algorithm at each size that has several, or nothing. `runs` are the
/// runs' names.
std::string fastest_mpi_table(const Section& section, const std::vector<std::string>& runs);

/// The programs say so where processes shared a core, and leave the speed-up out.
bool is_meaningless(const Measurement& measurement);

/// The remarks in the notes of some series, each once and with the rows that have it, or nothing if there are
/// none.
std::string caveat_list(std::span<const Series> all);

}  // namespace fabmark::results
