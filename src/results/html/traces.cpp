#include "results/html/traces.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "results/import/samples_reader.hpp"

namespace fabmark::results {
namespace {

/// Sorts samples into traces.
class TraceReader {
 public:
  TraceReader(std::span<const ResultSet> runs, Traces& traces) : runs_(runs), traces_(traces) {
    for (std::size_t run = 0; run < runs.size(); ++run) {
      for (const auto& [key, measurement] : runs[run].measurements()) {
        for (const Measurement::Sample& row : measurement.samples)
          rows_.try_emplace({row.run_id, row.row}, ResultRow{run, &key, &row});
      }
    }
  }

  void begin_file() {
    ++file_;
    row_.reset();
  }

  void add(const SampleRecord& sample) {
    if (sample.row != row_ || sample.run_id != run_id_) turn_to(sample.run_id, sample.row);
    if (is_copy_) return;
    if (trace_ == nullptr) {
      ++traces_.samples_left_out;
      return;
    }
    trace_->add({sample.time_us, sample.value_us});
    // The row may come from a printed table, which rounds to three digits.
    if (sample.value_us < min_us_ * 0.99 - 0.001 || sample.value_us > max_us_ * 1.01 + 0.001)
      trace_->fits_rows = false;
  }

 private:
  struct ResultRow {
    std::size_t run = 0;
    const RowKey* key = nullptr;
    const Measurement::Sample* figures = nullptr;
  };

  void turn_to(std::string_view run_id, std::uint64_t row) {
    run_id_ = run_id;
    row_ = row;
    is_copy_ = file_of_.try_emplace({run_id_, row}, file_).first->second != file_;
    const auto found = rows_.find({run_id, row});
    const ResultRow result = found == rows_.end() ? ResultRow{} : found->second;
    const auto figure = [&](std::string_view name) {
      return result.key != nullptr ? result.figures->values[index_of(metric_named(name))] : std::nan("");
    };
    min_us_ = figure("min_us");
    max_us_ = figure("max_us");

    RowKey key = result.key != nullptr ? *result.key : RowKey{};
    key.step.reset();
    // A row that the results lack is a trace of its own.
    auto name = std::tuple(run_id_, std::move(key), result.key != nullptr ? Result::Whole() : row);
    const auto known = by_name_.find(name);
    trace_ = known != by_name_.end() ? known->second : nullptr;
    if (trace_ != nullptr || traces_.all.size() == Traces::most) return;
    trace_ = by_name_[std::move(name)] = &traces_.all.emplace_back();
    trace_->run_id = run_id;
    trace_->first_row = row;
    trace_->key = result.key;
    trace_->run = result.run;
    if (result.key != nullptr) trace_->started_at = runs_[result.run].started_at(run_id);
  }

  std::span<const ResultSet> runs_;
  Traces& traces_;
  std::map<std::pair<std::string_view, std::uint64_t>, ResultRow> rows_;
  std::map<std::tuple<std::string, RowKey, Result::Whole>, Trace*> by_name_;
  std::map<std::pair<std::string, std::uint64_t>, std::size_t>
      file_of_;  ///< the first to have a row's samples
  std::size_t file_ = 0;
  // Of the last sample.
  bool is_copy_ = false;
  std::string run_id_;
  Result::Whole row_;
  Trace* trace_ = nullptr;
  double min_us_ = 0;
  double max_us_ = 0;
};

}  // namespace

void Trace::add(Timed sample) {
  histogram_.add({{}, sample.value_us * 1e3});
  constexpr std::size_t most_slowest = 5;
  if (slowest_.size() < most_slowest || sample.value_us > slowest_.back().value_us) {
    slowest_.insert(std::ranges::upper_bound(slowest_, sample.value_us, std::greater(), &Timed::value_us),
                    sample);
    slowest_.resize(std::min(slowest_.size(), most_slowest));
  }

  const double cell = cells_per_doubling * std::log2(std::max(sample.value_us / least_value_us, 1.0));
  Column& column = columns_[static_cast<std::int64_t>(std::floor(sample.time_us / column_us_))];
  column.set(std::min(static_cast<std::size_t>(cell), column.size() - 1));
  while (columns_.rbegin()->first - columns_.begin()->first >= most_columns) {
    for (const auto& [index, cells] : std::exchange(columns_, {})) columns_[index >> 1] |= cells;
    column_us_ *= 2;
  }
}

std::vector<Chart::Dots> Trace::dots() const {
  const auto value_of = [this](std::size_t cell) {
    const double middle = least_value_us * std::exp2((static_cast<double>(cell) + 0.5) / cells_per_doubling);
    return std::clamp(middle, *histogram_.min_us(), *histogram_.max_us());
  };
  std::vector<Chart::Dots> dots;
  for (const auto& [index, cells] : columns_) {
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      if (!cells[cell]) continue;
      if (cell == 0 || !cells[cell - 1])
        dots.push_back({(static_cast<double>(index) + 0.5) * column_us_, value_of(cell)});
      dots.back().high = value_of(cell);
    }
  }
  return dots;
}

Traces read_traces(std::span<const std::filesystem::path> files, std::span<const ResultSet> runs) {
  Traces traces{.has_files = !files.empty()};
  if (files.empty()) return traces;
  TraceReader reader(runs, traces);
  for (const std::filesystem::path& file : files) {
    reader.begin_file();
    read_samples_file(file, [&](const SampleRecord& sample) { reader.add(sample); });
  }
  return traces;
}

}  // namespace fabmark::results
