#include "results/import/csv_records.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>

#include "util/error.hpp"

namespace fabmark::results {
namespace {

void add_cell(void* text, std::size_t size, void* record) noexcept {
  // As many columns as a spreadsheet has. Cells beyond them are dropped, which keeps memory bounded.
  constexpr std::size_t most_cells = 16'384;
  std::vector<std::string>& cells = static_cast<CsvRecord*>(record)->cells;
  if (cells.size() < most_cells) cells.emplace_back(static_cast<const char*>(text), size);
}

void end_record(int /*ending*/, void* record) noexcept {
  static_cast<CsvRecord*>(record)->has_line_ending = true;
}

bool has_content(const CsvRecord& record) {
  return std::any_of(record.cells.begin(), record.cells.end(),
                     [](auto& cell) { return !trim(cell).empty(); });
}

}  // namespace

void for_each_csv_record(Lines lines, char separator, const std::function<bool(const CsvRecord&)>& visit) {
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  CsvRecord record;
  while (const auto line = lines.next()) {
    if (record.line == 0) record.line = line->number;
    // libcsv grows its buffer by a fixed step, which would make a long cell cost quadratic time.
    csv_set_blk_size(&parser, std::max(csv_get_buffer_size(&parser), line->text.size()));
    csv_parse(&parser, line->text.data(), line->text.size(), add_cell, end_record, &record);
    if (!record.has_line_ending) continue;
    if (has_content(record) && !visit(record)) return;
    record.cells.clear();
    record = {.cells = std::move(record.cells)};
  }
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  record.has_open_quote = csv_fini(&parser, add_cell, nullptr, &record) != 0;
  if (record.has_open_quote || has_content(record)) visit(record);
}

std::optional<CsvStart> find_csv_header(std::string_view text,
                                        const std::function<bool(std::span<const std::string>)>& is_header) {
  constexpr std::size_t most_lines_above = 1000;
  Lines lines(text);
  for (std::size_t i = 0; i <= most_lines_above; ++i) {
    const Lines from_here = lines;
    const auto line = lines.next();
    if (!line) break;
    for (const char separator : {',', ';', '\t', '|'}) {
      bool found = false;
      for_each_csv_record(Lines(line->text), separator,
                          [&](const CsvRecord& record) { return found = is_header(record.cells); });
      if (found) return CsvStart{from_here, separator};
    }
  }
  return std::nullopt;
}

bool is_remark(const CsvRecord& record, std::size_t width) {
  const auto& cells = record.cells;
  if (cells.size() != width && cells[0].starts_with('#')) return true;
  const std::string first = lower_case(cells[0]);
  if (first == "total" || first == "grand total" || first == "average" || first == "```") return true;
  const bool alone = std::all_of(cells.begin() + 1, cells.end(), std::mem_fn(&std::string::empty));
  const bool prose = cells[0].find(' ') != std::string::npos || cells[0].starts_with("--");
  return alone && prose && record.has_line_ending && !is_digits(cells[0].substr(0, 1));
}

void require_width(std::span<const std::string> cells, std::size_t width, char separator) {
  if (cells.size() < width) {
    fail<UsageError>("the row is cut off: it has {} of the header's {} cells", cells.size(), width);
  }
  const auto beyond = cells.subspan(width);
  if (!std::all_of(beyond.begin(), beyond.end(), std::mem_fn(&std::string::empty))) {
    fail<UsageError>("the row has {} cells and the header {}; put quotes around a cell that holds a '{}'",
                     cells.size(), width, separator);
  }
}

}  // namespace fabmark::results
