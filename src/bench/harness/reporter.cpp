#include "bench/harness/reporter.hpp"

#include <thread>
#include <utility>

#include "cli/main.hpp"
#include "results/schema/file_io.hpp"
#include "results/schema/formats.hpp"

namespace fabmark::bench {
namespace {

std::string json_opening() {
  return fmt::format("{{\"schema\": {}, \"results\": [\n", results::current_schema);
}

}  // namespace

Reporter::Reporter(const OutputOptions& options, Watchdog& watchdog)
    : options_(options), printer_(options.wide ? 0 : terminal_width()) {
  const bool csv_on_screen = options.csv && results::is_standard_output(*options.csv);
  const bool json_on_screen = options.json && results::is_standard_output(*options.json);
  if (int{csv_on_screen} + int{json_on_screen} + int{options.yaml} > 1) {
    fail<UsageError>("only one of --csv -, --json - and -m can have standard output");
  }
  if (options.append && options.csv.value_or("-") == "-") fail<UsageError>("--append needs --csv FILE");

  if (options.csv) csv_.emplace(*options.csv, options.append);
  if (options.json) json_.emplace("--json", *options.json);
  if (csv_ && json_ && !csv_on_screen && !json_on_screen && results::same_file(*options.csv, *options.json))
    fail<UsageError>("--csv and --json name the same file");
  if (!csv_on_screen && !json_on_screen) screen_.emplace("", "-");
  on_end_ = watchdog.on_end([this] { close(); });
}

void Reporter::begin(results::Launch launch, const Table& table) {
  launch_ = std::move(launch);
  launch_.label = options_.label;
  printer_.set_columns(table);
}

void Reporter::remark(std::string_view text) {
  if (!shows_table()) return tell_user(text);
  const std::scoped_lock lock(writing_);
  screen_->write(printer_.remark(text));
}

void Reporter::show_text(std::string_view lines) {
  if (!shows_table()) return fmt::print(stderr, "{}", lines);
  const std::scoped_lock lock(writing_);
  screen_->write(lines);
}

void Reporter::show_perf(Result row) {
  static_cast<results::Launch&>(row) = launch_;
  wrong_ = wrong_ || row.wrong.value_or(0) > 0;
  Result stored = row;
  results::add_note(stored.note, row.caveat);

  // Files come first: they keep the row even if the reader of standard output has gone.
  const std::scoped_lock lock(writing_);
  const bool first = std::exchange(first_row_, false);
  if (csv_) csv_->write(stored);
  if (json_) json_->write((first ? json_opening() : ",\n") + json_row(stored), "\n]}\n");
  if (shows_table()) screen_->write(printer_.row(std::move(row)));
  if (options_.yaml) screen_->write((first ? yaml_header(launch_) : "") + yaml_row(stored));
}

void Reporter::add_json_member(std::string_view name, std::string_view json) {
  if (!json_) return;
  const std::scoped_lock lock(writing_);
  const std::string opening = std::exchange(first_row_, false) ? json_opening() : "";
  const std::string_view rows_end = std::exchange(json_rows_closed_, true) ? "" : "\n]";
  json_->write(fmt::format("{}{},\n{}: {}", opening, rows_end, results::json_string(name), json), "}\n");
}

void Reporter::close() {
  // Wait briefly for a row that is being written, but not for a pipe that nobody reads. The
  // lock is kept, as the process is ending.
  for (int attempt = 0; !writing_.try_lock(); ++attempt) {
    if (attempt == 50) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  if (csv_) csv_->close();
  if (json_) json_->close();
  if (screen_) screen_->close();
}

}  // namespace fabmark::bench
