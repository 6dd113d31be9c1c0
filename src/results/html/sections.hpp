#pragma once

#include <span>
#include <string>

#include "results/html/limit_charts.hpp"
#include "results/html/series.hpp"
#include "results/html/traces.hpp"

namespace fabmark::results {

/// A section of charts for each benchmark, with its runs, providers and back ends overlaid. Benchmarks that
/// were run at one size only share a table.
std::string benchmark_sections(std::span<const ResultSet> runs, const Traces& traces,
                               std::span<const DrawnLimit> limits);

/// A table of the numbers behind some series, with a row for each measurement.
std::string figure_table(std::span<const Series> all);

/// A table of the mpi back end's fastest algorithm at each size that has several, or nothing. `runs` are the
/// runs' names.
std::string fastest_mpi_table(const Section& section, const std::vector<std::string>& runs);

/// True if processes shared a core. The times are then mostly the scheduler's, and give no speed-up.
bool is_meaningless(const Measurement& measurement);

/// Whether all charts of the row show its mean time, as for a rate. Otherwise they all show its median.
bool is_judged_by_mean(const Measurement& measurement);

std::optional<double> share_of_its_limit(const Measurement& measurement);

/// Whether some series had wrong data, and the remarks in their notes, each once and with the rows that have
/// it.
std::string warnings_on(std::span<const Series> all);

/// The point of a chart of time, without its x, or nothing if the measurement has no time.
std::optional<Chart::Point> time_point(const Measurement& measurement);

/// The subtitle of a chart of time_points: which statistic its lines and bands are.
std::string time_subtitle(std::span<const Series> all);

/// A grid of charts that is collapsed until the reader opens it, or nothing if there are none.
std::string folded_charts(std::string_view summary, std::span<const Chart> charts);

}  // namespace fabmark::results
