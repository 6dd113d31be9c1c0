#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <optional>
#include <string_view>

#include "results/import/row_stream.hpp"

// The JSON of other tools. A member that is missing or of the wrong type throws Json::exception.
namespace fabmark::results {

using Json = nlohmann::json;

/// Finds the end of the document that `text` starts with, by its brackets, without parsing or copying it.
/// `visit` gets each member's name and how many lists and objects are around it. Returns the document's size,
/// or nothing if it is cut off or `visit` has returned false.
std::optional<std::size_t> scan_json(std::string_view text,
                                     const std::function<bool(std::string_view name, int depth)>& visit);

/// A text without its quotes, or a number's digits.
std::string json_text(const Json& value);

/// Stores a number, times `scale`, with the checks of store_cell. A null leaves the column empty.
void store_json(Result& row, std::string_view column, const Json& value, double scale = 1);

/// The document of one test of `iperf3 --json`.
void read_iperf3_json(const Json& document, RowStream& rows);

/// nccl-tests' -J, which newer rccl-tests have too.
void read_nccl_json(const Json& document, RowStream& rows);

/// rccl-tests' own JSON: a list of rows, or in older versions a single row.
void read_rccl_json(const Json& document, RowStream& rows);

/// Reads the documents of one file that are not fabmark's.
class ToolJsonReader {
 public:
  explicit ToolJsonReader(RowStream& rows) : rows_(rows) {}

  /// Whether a member with this name, inside `depth` lists and objects, marks a document as another tool's.
  static bool is_mark(std::string_view name, int depth);

  /// `text` is a whole document, and has the member `mark`.
  void read(std::string_view text, std::string_view mark);

  /// Throws if a test of `iperf3 --json-stream` has started and not ended.
  void finish() const;

 private:
  void read_iperf3_event(const Json& event);

  RowStream& rows_;
  std::optional<Json> iperf3_start_;
  std::string streamed_test_;  ///< the cookie of the last test that came as events
};

}  // namespace fabmark::results
