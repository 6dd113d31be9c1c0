#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "results/import/read_results.hpp"
#include "results/schema/row_key.hpp"
#include "util/text_file.hpp"

namespace fabmark::results {

/// Carries the rows of one file from a reader to the caller, and knows where in the file the reader is.
class RowStream {
 public:
  RowStream(std::string file, const ResultSink& sink) : place{std::move(file)}, sink_(sink) {}

  /// Where rows have no run_id, a row that comes again in a later table belongs to a later launch.
  void begin_table() { ++table_; }

  void add(Result row);
  bool empty() const { return empty_; }
  bool has_wrong_data() const { return has_wrong_data_; }

  FilePlace place;

 private:
  struct Repeats {
    std::size_t launches = 0;
    std::size_t last_table = 0;
  };

  const ResultSink& sink_;
  std::size_t table_ = 1;
  bool empty_ = true;
  std::map<RowKey, Repeats> repeats_;
  bool has_wrong_data_ = false;
};

// The readers of the three kinds of file. Their errors leave out the file and line, which read_results adds.

/// Returns whether it has found a document in fabmark's form. If not, the text may hold tables beside other
/// tools' JSON.
bool read_json(std::string_view text, RowStream& rows);

/// Returns false if there is no CSV header near the top.
bool read_csv(std::string_view text, RowStream& rows);

/// Picks the tables that benchmarks print out of whatever else is in a log.
void read_tool_output(std::string_view text, RowStream& rows);

}  // namespace fabmark::results
