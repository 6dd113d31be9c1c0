#include "bench/harness/reporter.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "bench/harness/histogram_text.hpp"
#include "bench/harness/log_printer.hpp"
#include "bench/harness/screen_printer.hpp"
#include "cli/main.hpp"
#include "results/schema/file_io.hpp"
#include "results/schema/formats.hpp"
#include "results/schema/samples_file.hpp"

namespace fabmark::bench {
namespace {

std::string json_opening() {
  return fmt::format("{{\"schema\": {}, \"results\": [\n", results::current_schema);
}

std::string title_of(const Result& row) {
  std::string title = row.variant;
  for (const std::string& word : {row.backend, row.algorithm, row.dtype}) append_word(title, word);
  if (row.bytes) append_word(title, format_bytes(*row.bytes));
  if (row.step) append_word(title, fmt::format("step {}", *row.step));
  return title;
}

}  // namespace

Reporter::Reporter(const OutputOptions& options, Watchdog& watchdog) : options_(options) {
  if (terminal_ && !options.wide) {
    printer_ = std::make_unique<ScreenPrinter>(terminal_, options.rate_unit());
  } else {
    printer_ = std::make_unique<LogPrinter>(options.wide, options.rate_unit());
  }
  const std::array<std::pair<const char*, std::optional<std::string>>, 3> files{
      {{"--csv", options.csv}, {"--json", options.json}, {"--samples", options.samples}}};
  const auto on_screen = [](const auto& file) {
    return file.second && results::is_standard_output(*file.second);
  };
  const auto files_on_screen = std::ranges::count_if(files, on_screen);
  if (files_on_screen + int{options.yaml} > 1)
    fail<UsageError>("only one of --csv -, --json -, --samples - and -m can have standard output");
  if (options.append && options.csv.value_or("-") == "-" && options.samples.value_or("-") == "-")
    fail<UsageError>("--append needs --csv FILE or --samples FILE");

  if (options.csv) csv_.emplace(*options.csv, options.append);
  if (options.json) json_.emplace("--json", *options.json);
  if (options.samples)
    samples_.emplace(*options.samples, options.append, results::CsvFile::Contents::samples);
  for (std::size_t i = 0; i < files.size(); ++i) {
    const auto& [name, path] = files[i];
    for (const auto& [other_name, other] : std::span(files).subspan(i + 1)) {
      if (path && other && *path != "-" && *other != "-" && results::same_file(*path, *other))
        fail<UsageError>("{} and {} name the same file", name, other_name);
    }
  }
  if (files_on_screen == 0) screen_.emplace("", "-");
  on_end_ = watchdog.on_end([this] { close(); });
}

void Reporter::begin(results::Launch launch, const Table& table, const ScreenLayout& layout) {
  launch_ = std::move(launch);
  launch_.label = options_.label;
  printer_->begin(table, layout);
  has_columns_ = !table.empty();
  if (!samples_) return;
  // A sample is matched with other logs by this time, for which whole seconds are too coarse.
  const auto microseconds =
      std::chrono::floor<std::chrono::microseconds>(started_at_.time_since_epoch()).count();
  launch_.started_at = fmt::format("{:%FT%T}.{:06}Z", fmt::gmtime(std::time_t{microseconds / 1'000'000}),
                                   microseconds % 1'000'000);
  remark(fmt::format("the samples' time_us runs from {}", launch_.started_at));
}

void Reporter::remark(std::string_view text, Audience audience) {
  if (!shows_table()) return audience == Audience::screen ? void() : tell_user(text);
  const std::scoped_lock lock(writing_);
  screen_->write(printer_->remark(text, audience));
}

void Reporter::show_status(std::string_view text) {
  if (!shows_table() || !terminal_) return;
  const std::scoped_lock lock(writing_);
  screen_->write(fmt::format("\033[K{}\r", printable(text.substr(0, terminal_.width - 1))));
}

void Reporter::conclude() {
  const std::scoped_lock lock(writing_);
  if (shows_table()) screen_->write(printer_->conclusion());
}

void Reporter::show_text(std::string_view lines) {
  if (!shows_table()) return fmt::print(stderr, "{}", printable_lines(lines));
  const std::scoped_lock lock(writing_);
  screen_->write(printable_lines(lines));
}

void Reporter::show_perf(Result row) {
  static_cast<results::Launch&>(row) = launch_;
  results::complete_metric(row);
  wrong_ = wrong_ || row.wrong.value_or(0) > 0;
  Result stored = row;
  results::add_note(stored.note, row.run_note);

  if (samples_) write_samples(rows_, row.samples ? row.samples->kept_samples() : std::span<const Sample>());
  ++rows_;
  std::string histogram = options_.histogram && row.samples ? histogram_text(*row.samples) : "";
  // Without the row's line of the table above it, a histogram needs a title.
  if (!histogram.empty() && !(shows_table() && has_columns_))
    histogram.insert(0, fmt::format("# row {}: {}\n", rows_ - 1, title_of(row)));

  // Files come first: they keep the row even if the reader of standard output has gone.
  std::unique_lock lock(writing_);
  const bool first = std::exchange(first_row_, false);
  if (csv_) csv_->write(stored);
  if (json_) json_->write((first ? json_opening() : ",\n") + json_row(stored), "\n]}\n");
  if (shows_table()) screen_->write(printer_->row(std::move(row)));
  if (options_.yaml) screen_->write(printable_lines((first ? yaml_header(launch_) : "") + yaml_row(stored)));
  lock.unlock();
  if (!histogram.empty()) show_text(histogram);
}

SampleSink Reporter::sample_sink() {
  if (!samples_) return {};
  return
      [this](std::size_t ahead, std::span<const Sample> samples) { write_samples(rows_ + ahead, samples); };
}

/// Writes at least once, so that a file without samples still gets its header.
void Reporter::write_samples(std::uint64_t row, std::span<const Sample> samples) {
  constexpr std::size_t most_at_once = 8192;
  do {
    const auto piece = samples.first(std::min(samples.size(), most_at_once));
    samples = samples.subspan(piece.size());
    const std::string lines = results::sample_lines(launch_.run_id, row, start_, piece);
    const std::scoped_lock lock(writing_);
    samples_->write_samples(lines);
  } while (!samples.empty());
}

void Reporter::add_json_members(const nlohmann::ordered_json& members) {
  if (!json_) return;
  // One line, spaced as the rows are. A string never holds a raw line feed.
  std::string text = members.dump(0, ' ', false, nlohmann::json::error_handler_t::replace);
  for (std::size_t at = 0; (at = text.find(",\n", at)) != std::string::npos;) text[++at] = ' ';
  std::erase(text, '\n');
  const std::scoped_lock lock(writing_);
  json_->write((std::exchange(first_row_, false) ? json_opening() : "") + "\n],\n" + text.substr(1) + "\n");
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
  if (samples_) samples_->close();
  if (screen_) screen_->close();
}

}  // namespace fabmark::bench
