#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "results/import/row_stream.hpp"

namespace fabmark::results {

/// Finds the launches that a set of files holds more than once.
///
/// fabmark's CSV and JSON have a run_id, so a repeated row is known when it is read. A printed table has
/// none: it is a copy if another file has the same rows, with the same figures to the printed digits. That is
/// known only when all files have been seen.
class CopyFinder {
 public:
  /// Starts the next file. Returns false if an earlier one has the same text. Files of two different
  /// `occasion`s, such as two nights, are never copies of each other; an empty one says nothing.
  bool begin_file(std::string_view text, const std::string& occasion);

  /// Takes a row of fabmark's CSV or JSON. Returns false if an earlier file has it, under the same run_id.
  bool add_stored_row(const Result& row, const RowOrigin& origin);

  void add_printed_row(const Result& row, const RowOrigin& origin);

  /// For each file, in the order of begin_file, the ascending numbers of its tables that are no copies.
  std::vector<std::vector<std::size_t>> tables_to_keep();

 private:
  struct Row {
    std::uint64_t bytes;
    std::array<float, 6> figures;  ///< NaN where there is none; the bandwidth is the last
    std::uint8_t copied_as = 0;    ///< a bit for each Form in which a copy of the row was found
  };

  /// A stored launch or a printed table.
  struct Part {
    std::size_t file;
    RowOrigin origin;
    std::string benchmark;
    std::size_t description;  ///< a hash of what the first row measured, and where
    bool is_dated;
    bool has_wrong_data = false;
    bool is_copy = false;
    std::vector<Row> rows;  ///< those that have figures
  };

  /// The rows that have been read under one run_id.
  struct StoredLaunch {
    Part* part = nullptr;
    std::size_t last_file = 0;
    std::vector<std::size_t> hashes;
    std::size_t next = 0;  ///< the row that a copy in `last_file` would have next
  };

  Part& new_part(const Result& row, const RowOrigin& origin);
  static void add_figures(Part& part, const Result& row, bool is_printed);
  bool may_be_copy(const Part& table, const Part& original) const;
  static bool claim_rows(const Part& table, Part& original, std::size_t last);
  void mark_copies_by_figures();

  std::vector<std::string> occasions_;                               ///< of each file
  std::unordered_map<std::size_t, std::vector<std::size_t>> texts_;  ///< the files that have each hash
  std::unordered_map<std::string, StoredLaunch> stored_;
  std::deque<Part> parts_;
};

}  // namespace fabmark::results
