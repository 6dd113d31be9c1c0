#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "results/import/nccl_names.hpp"
#include "results/import/printed_table.hpp"

// A reader for each tool's output. `starts` says whether a line begins that tool's output; from then on
// `read` gets every line, until another tool's output starts. Then `finish`, where there is one, throws if
// the output is cut off.
namespace fabmark::results {

/// The table of fabtests' show_perf, which fi_pingpong and fabmark print too, each with further columns.
struct FabtestsTableReader {
  static bool starts(std::string_view line, const Words& words);
  void read(std::string_view line, const Words& words, PrintedTable& table);

  Result common;
  Result next;  ///< what the lines above the next header say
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

/// nccl-tests, and rccl-tests, which is derived from it.
struct NcclReader {
  /// The sizes that the run has announced. After a size comes size * factor + step.
  struct Sweep {
    double next = 0;
    double last = 0;
    double factor = 1;
    double step = 0;
  };

  static bool starts(std::string_view line, const Words& words);
  void read(std::string_view line, const Words& words, PrintedTable& table);
  void finish(PrintedTable& table) const;

  Result common;
  std::string program_in_command;  ///< from a command line in the log
  NcclRanks ranks;
  bool lists_rank_0 = false;
  std::optional<Sweep> sweep;
  std::vector<std::string> groups;       ///< of the open table's columns: "out-of-place" and "in-place"
  std::vector<std::string> next_groups;  ///< from the line above the next header
  std::vector<std::string> unfinished_row;
  bool in_milliseconds = false;
  bool has_rows = false;
  bool has_wrong_rows = false;
};

/// What perftest says of one result: its JSON's members, or a table's cells under their titles without
/// blanks.
using PerftestFields = std::map<std::string, std::string, std::less<>>;

Result perftest_result(const PerftestFields& fields);

/// perftest's tables, and the JSON of its older versions, which no JSON parser accepts.
struct PerftestReader {
  static bool starts(std::string_view line, const Words& words);
  void read(std::string_view line, const Words& words, PrintedTable& table);
  void finish(PrintedTable& table) const;

  PerftestFields fields;
  std::string_view
      next_memory;  ///< such as "cuda", for the next table; versions print it above or below the title
  bool is_server = false;
  std::set<std::string> addresses;  ///< of the queue pairs of both sides, with their random sequence numbers
  bool in_json = false;
  bool next_is_one_direction = false;
  bool has_rows = false;
};

/// ucx_perftest's table and its CSV. A test prints a row each second, and only the last is its result.
struct UcxReader {
  static bool starts(std::string_view line, const Words& words);
  void read(std::string_view line, const Words& words, PrintedTable& table);
  void finish(PrintedTable& table);

  std::string test;
  std::string batch_name;  ///< the name that a batch file gives the test under way
  std::optional<double> size;
  std::string send_memory;
  std::string receive_memory;
  std::string kind;        ///< "latency" or "overhead"
  std::string percentile;  ///< as the header has it, such as "50.0"
  bool is_csv = false;
  bool marks_final_row = false;
  bool is_running = false;  ///< the latest row was not a final one
  std::optional<Result> last_row;
};

}  // namespace fabmark::results
