#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "results/import/printed_table.hpp"

// A reader for each tool's output. `starts` says whether a line begins that tool's output; from then on
// `read` gets every line, until another tool's output starts.
namespace fabmark::results {

/// The table of fabtests' show_perf, which fi_pingpong and fabmark print too, each with further columns.
struct FabtestsTableReader {
  static bool starts(std::string_view line, const Words& words);
  void read(std::string_view line, const Words& words, PrintedTable& table);

  std::string benchmark;
};

/// The YAML that fabtests and fabmark print under -m.
struct FabtestsYamlReader {
  static bool starts(std::string_view line, const Words& words);
  void read(std::string_view line, const Words& words, PrintedTable& table);

  Result common;
};

struct OsuReader {
  static bool starts(std::string_view line, const Words& words);
  void read(std::string_view line, const Words& words, PrintedTable& table);

  Result common;
  bool in_rate_profile = false;
};

struct ImbReader {
  static bool starts(std::string_view line, const Words& words);
  void read(std::string_view line, const Words& words, PrintedTable& table);

  Result common;
};

struct NcclReader {
  static bool starts(std::string_view line, const Words& words);
  void read(std::string_view line, const Words& words, PrintedTable& table);

  /// Throws if a row has been begun and not finished.
  void finish() const;

  Result common;
  std::set<std::string> hosts;
  std::vector<std::string> unfinished_row;
  bool has_wrong_rows = false;
};

}  // namespace fabmark::results
