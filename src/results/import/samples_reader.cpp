#include "results/import/samples_reader.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "results/import/cells.hpp"
#include "results/import/csv_table.hpp"
#include "results/schema/samples_file.hpp"
#include "util/error.hpp"
#include "util/units.hpp"

namespace fabmark::results {
namespace {

constexpr std::size_t longest_sample_line = 64 * KiB;

/// Where the header has the run's id, the row, the time and the value.
using SampleColumns = std::array<std::size_t, 4>;

/// Each header in the table updates `columns`.
CsvTable samples_table(const Lines& lines, SampleColumns& columns) {
  return {lines, [&columns](const CsvCells& cells) -> std::vector<CsvTable::Cell> {
            SampleColumns found{};
            std::ranges::transform(split(samples_header, ','), found.begin(), [&](std::string_view name) {
              return static_cast<std::size_t>(std::ranges::find(cells, name, column_name) - cells.begin());
            });
            if (std::ranges::max(found) == cells.size()) return {};
            columns = found;
            std::vector kinds(cells.size(), CsvTable::Cell::text);
            kinds[found[2]] = kinds[found[3]] = CsvTable::Cell::real;
            return kinds;
          }};
}

SampleRecord sample_in(const CsvCells& cells, const SampleColumns& columns, const CsvTable& table) {
  const auto time = [&](std::size_t column, std::string_view name) {
    const std::string_view cell = trim(cells[column]);
    const std::optional<double> value = table.number(cell, name);
    // 1e15 microseconds are more than 30 years.
    if (!value || !(std::abs(*value) < 1e15)) fail<UsageError>("{}: '{}' is not a time", name, excerpt(cell));
    return *value;
  };
  const double row = to_number(trim(cells[columns[1]])).value_or(-1);
  if (!(row >= 0 && row < 1e15) || row != std::floor(row))
    fail<UsageError>("row: '{}' is not the number of a row", excerpt(cells[columns[1]]));
  const SampleRecord sample{trim(cells[columns[0]]), static_cast<std::uint64_t>(row),
                            time(columns[2], "time_us"), time(columns[3], "value_us")};
  if (sample.value_us < 0) fail<UsageError>("value_us is negative: {}", sample.value_us);
  return sample;
}

}  // namespace

bool holds_samples(std::string_view text) {
  const std::string_view top = text.substr(0, longest_sample_line);
  SampleColumns columns{};
  // The first test spares a folder of thousands of result files the slower second.
  return text_after(lower_case(top), "value") && samples_table(Lines(top), columns).has_header();
}

bool is_samples_file(const std::filesystem::path& path) try {
  return std::filesystem::is_regular_file(path) &&
         holds_samples(TextFile(path).next_lines(longest_sample_line));
} catch (const UsageError&) {
  return false;  // the reader of results will say what is wrong with it
}

void read_samples_file(const std::filesystem::path& path,
                       const std::function<void(const SampleRecord&)>& visit) {
  TextFile file(path);
  FilePlace place{path};
  place.name_in_errors([&] {
    SampleColumns columns{};
    CsvTable table = samples_table({file, longest_sample_line}, columns);
    if (!table.has_header()) fail<UsageError>("has no header '{}'", samples_header);
    table.read(place.line, [&](const CsvRecord& record) { visit(sample_in(record.cells, columns, table)); });
  });
}

}  // namespace fabmark::results
