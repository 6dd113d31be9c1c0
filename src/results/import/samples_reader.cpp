#include "results/import/samples_reader.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "results/import/cells.hpp"
#include "results/import/csv_records.hpp"
#include "results/import/text_file.hpp"
#include "results/schema/samples_file.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

/// Where a header has the run's id, the row, the time and the value.
using SampleColumns = std::array<std::size_t, 4>;

std::optional<SampleColumns> sample_columns(std::span<const std::string> cells) {
  const Words names = split(samples_header, ',');
  SampleColumns columns{};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto is_it = [&](const std::string& cell) {
      return column_name(without_prefix(cell, byte_order_mark)) == names[i];
    };
    columns[i] = static_cast<std::size_t>(std::ranges::find_if(cells, is_it) - cells.begin());
    if (columns[i] == cells.size()) return std::nullopt;
  }
  return columns;
}

std::optional<CsvStart> find_samples_header(std::string_view text) {
  return find_csv_header(
      text, [](std::span<const std::string> cells) { return sample_columns(cells).has_value(); });
}

class SamplesReader {
 public:
  explicit SamplesReader(const std::function<void(const SampleRecord&)>& visit) : visit_(visit) {}

  /// The file's next whole lines.
  void read(std::string_view text) {
    Lines lines(text);
    if (separator_ == 0) {
      const std::optional<CsvStart> start = find_samples_header(text);
      if (!start) fail<UsageError>("has no header '{}'", samples_header);
      lines = start->lines;
      separator_ = start->separator;
    }
    for_each_csv_record(lines, separator_, [&](const CsvRecord& record) {
      line_ = lines_before_ + record.line;
      if (record.has_open_quote) fail<UsageError>("a quote is never closed");
      take(record, lines);
      return true;
    });
    lines_before_ += static_cast<std::size_t>(std::ranges::count(text, text.back()));
    line_ = 0;
  }

  /// Of the record that is being read, or else 0.
  std::size_t line() const { return line_; }

 private:
  void take(const CsvRecord& record, const Lines& lines) {
    const std::vector<std::string>& cells = record.cells;
    // The header comes again where files were joined.
    if (width_ == 0 || cells.size() != width_ || !is_digits(cells[columns_[1]])) {
      if (const auto header = sample_columns(cells)) {
        columns_ = *header;
        width_ = cells.size();
        return;
      }
      if (cells[0].starts_with('#') || is_remark(record, width_)) return;
    }
    require_width(cells, width_, separator_);
    const auto number = [&](std::size_t column, std::string_view name) {
      const std::string_view cell = trim(cells[columns_[column]]);
      const std::optional<double> value = to_local_number(cell, decimal_mark_for(cell, name, lines));
      // A number of microseconds beyond this is more than 30 years.
      if (!value || !(std::abs(*value) < 1e15))
        fail<UsageError>("{}: '{}' is not a time", name, excerpt(cell));
      return *value;
    };
    const std::string_view row_cell = trim(cells[columns_[1]]);
    const double row = to_number(row_cell).value_or(-1);
    if (!(row >= 0 && row < 1e15) || row != std::floor(row))
      fail<UsageError>("row: '{}' is not the number of a row", excerpt(row_cell));
    const SampleRecord sample{trim(cells[columns_[0]]), static_cast<std::uint64_t>(row), number(2, "time_us"),
                              number(3, "value_us")};
    if (sample.value_us < 0) fail<UsageError>("value_us is negative: {}", sample.value_us);
    visit_(sample);
  }

  char decimal_mark_for(std::string_view number, std::string_view name, const Lines& lines) {
    if (!mark_is_ambiguous(number)) return decimal_mark_shown_by(number).value_or('.');
    if (!std::exchange(searched_for_mark_, true)) {
      for_each_csv_record(lines, separator_, [this](const CsvRecord& record) {
        for (const std::size_t column : {columns_[2], columns_[3]}) {
          if (!decimal_mark_ && record.cells.size() >= width_)
            decimal_mark_ = decimal_mark_shown_by(trim(record.cells[column]));
        }
        return !decimal_mark_;
      });
    }
    return decimal_mark_ ? *decimal_mark_ : usual_decimal_mark(number, name, separator_);
  }

  const std::function<void(const SampleRecord&)>& visit_;
  char separator_ = 0;
  SampleColumns columns_{};
  std::size_t width_ = 0;
  std::optional<char> decimal_mark_;
  bool searched_for_mark_ = false;
  std::size_t lines_before_ = 0;
  std::size_t line_ = 0;
};

}  // namespace

bool holds_samples(std::string_view text) {
  const std::string_view top = text.substr(0, TextFile::block_size);
  // The first test spares a folder of thousands of result files the slower second.
  return text_after(lower_case(top), "value") && find_samples_header(top);
}

bool is_samples_file(const std::filesystem::path& path) {
  try {
    return std::filesystem::is_regular_file(path) && holds_samples(TextFile(path).next_lines());
  } catch (const UsageError&) {
    return false;  // the reader of results will say what is wrong with it
  }
}

void read_samples_file(const std::filesystem::path& path,
                       const std::function<void(const SampleRecord&)>& visit) {
  SamplesReader reader(visit);
  try {
    TextFile file(path);
    for (std::string text; !(text = file.next_lines()).empty();) reader.read(text);
  } catch (const UsageError& error) {
    fail<UsageError>("{}{}: {}", path.string(), reader.line() > 0 ? fmt::format(":{}", reader.line()) : "",
                     error.what());
  }
}

}  // namespace fabmark::results
