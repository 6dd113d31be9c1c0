#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "results/import/read_results.hpp"
#include "results/schema/row_key.hpp"
#include "util/text_file.hpp"

namespace fabmark::results {

/// The form in which a file holds a launch.
enum class Form {
  stored,      ///< CSV, or fabmark's JSON
  own_table,   ///< fabmark's printed table or YAML
  tool_table,  ///< another tool's
  tool_json,
  server,  ///< what the server of perftest or iperf3 wrote
};

/// Where the latest row came from.
struct RowOrigin {
  Form form = Form::stored;
  std::size_t table = 1;  ///< counts the file's tables and documents
  std::string test_id;    ///< what the client and the server of a test both print, if anything
  bool has_run_id = false;
};

/// Carries the rows of one file from a reader to the caller, and knows where in the file the reader is.
class RowStream {
 public:
  /// Without a sink it only counts the rows.
  RowStream(std::string file, ResultSink sink) : place{std::move(file)}, sink_(std::move(sink)) {}

  /// Where rows have no run_id, a row that comes again in a later table belongs to a later launch.
  void begin_table(Form form, std::string test_id = "") {
    origin = {form, origin.table + 1, std::move(test_id)};
  }

  void add(Result row);
  bool only_counts() const { return !sink_; }
  bool has_wrong_data() const { return has_wrong_data_; }

  FilePlace place;
  RowOrigin origin;
  std::uint64_t count = 0;

 private:
  struct Repeats {
    std::size_t launches = 0;
    std::size_t last_table = 0;
  };

  ResultSink sink_;
  std::map<RowKey, Repeats> repeats_;
  bool has_wrong_data_ = false;
};

/// Recognises the format of a file's text, and reads it. Errors name the file and the line.
void read_rows(std::string_view text, RowStream& rows);

// The readers of the three kinds of file. Their errors leave out the file and line, which read_rows adds.

/// Returns whether it has found a document in fabmark's form. If not, the text may hold tables beside other
/// tools' JSON.
bool read_json(std::string_view text, RowStream& rows);

/// Returns false if there is no CSV header near the top.
bool read_csv(std::string_view text, RowStream& rows);

/// Picks the tables that benchmarks print out of whatever else is in a log.
void read_tool_output(std::string_view text, RowStream& rows);

}  // namespace fabmark::results
