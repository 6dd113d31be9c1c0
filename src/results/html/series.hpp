#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "results/compare/result_set.hpp"
#include "results/html/chart.hpp"

// How the rows of some runs are sorted into the lines and sections of a report.
namespace fabmark::results {

/// One line in each chart of its section.
struct Series {
  std::size_t run;
  RowKey key;
  std::string name;  ///< how it differs from the others in its section
  std::vector<const ResultSet::Entry*> entries;
};

struct Section {
  std::string title;
  bool by_step = false;  ///< over an application's iterations or a long run's intervals, and not over sizes
  std::vector<Series> series;
};

/// Lines without points for these series, as a legend lists them.
std::vector<Chart::Line> lines_for(std::span<const Series> all);

/// As `describe`, but with the size as the charts write it.
std::string row_name(const RowKey& key, const KeyColumns& hidden = {});

/// The series' name, and what tells this row from its others.
std::string row_name(const Series& series, const RowKey& key);

/// Empty unless all of the run's launches have the same one.
std::string label_of(const ResultSet& run);

/// For each run, its label if the runs' labels differ, or else the name of its file.
std::vector<std::string> run_names(std::span<const ResultSet> runs);

/// A section for each benchmark, variant, type and number of ranks. The rows of fabmark-links are left out.
std::vector<Section> sections_of(std::span<const ResultSet> runs);

}  // namespace fabmark::results
