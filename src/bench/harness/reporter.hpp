#pragma once

#include <memory>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>

#include "bench/harness/options.hpp"
#include "bench/harness/printer.hpp"
#include "cli/terminal.hpp"
#include "results/schema/csv_file.hpp"
#include "results/schema/output_file.hpp"
#include "results/schema/table.hpp"
#include "util/error.hpp"
#include "util/watchdog.hpp"

namespace fabmark::bench {

using results::Cell;
using results::Table;

/// Where every program's results go. After each row, every file is valid and holds all rows so far.
class Reporter {
 public:
  /// Opens the outputs, so that a bad one is found before measuring, but changes none before the first row.
  Reporter(const OutputOptions& options, Watchdog& watchdog);

  /// Call once, before the first row. With an empty table, rows go to the files only.
  void begin(results::Launch launch, const Table& table, const ScreenLayout& layout = {});

  /// A line for people: beside the table, or on standard error when a machine reads standard output.
  void remark(std::string_view text, Audience audience = Audience::all);

  /// Replaces the last line of a terminal, for a progress bar. The cursor stays at the line's start.
  void show_status(std::string_view text);

  /// After the last row of a run that has ended well: gives a terminal the result in one line.
  void conclude();

  /// Whole lines for people, as they are, to the same place as a remark.
  void show_text(std::string_view lines);
  /// Whether standard output carries the table, and not CSV, JSON or YAML.
  bool shows_table() const { return screen_ && !options_.yaml; }

  /// Adds the fields of the launch to the row, and writes it to every output.
  void show_perf(Result row);

  /// For a Sweep: writes the samples of rows that are still being measured. Empty without --samples.
  SampleSink sample_sink();

  /// Ends the JSON with the members of this object. Call it at most once, after the last row.
  void add_json_members(const nlohmann::ordered_json& members);

  /// `check_failed` once a row has had wrong data.
  ExitStatus status() const { return wrong_ ? ExitStatus::check_failed : ExitStatus::success; }

 private:
  void write_samples(std::uint64_t row, std::span<const Sample> samples);
  void close();

  OutputOptions options_;
  std::optional<results::CsvFile> csv_;
  std::optional<results::OutputFile> json_;
  std::optional<results::CsvFile> samples_;
  std::optional<results::OutputFile> screen_;
  std::chrono::system_clock::time_point started_at_ = std::chrono::system_clock::now();
  Clock::time_point start_ = Clock::now();  // the same moment
  std::uint64_t rows_ = 0;
  bool first_row_ = true;
  bool wrong_ = false;
  results::Launch launch_;
  cli::Terminal terminal_ = cli::Terminal::of_standard_output();
  std::unique_ptr<Printer> printer_;
  bool has_columns_ = false;
  std::mutex writing_;
  Watchdog::Hook on_end_;
};

}  // namespace fabmark::bench
