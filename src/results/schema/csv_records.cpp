#include "results/schema/csv_records.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace fabmark::results {
namespace {

void add_cell(void* text, std::size_t size, void* record) {
  // As many columns as a spreadsheet has. Cells beyond them are dropped, which keeps memory bounded.
  constexpr std::size_t most_cells = 16'384;
  CsvCells& cells = static_cast<CsvRecord*>(record)->cells;
  if (cells.size() < most_cells) cells.emplace_back(static_cast<const char*>(text), size);
}

void end_record(int /*ending*/, void* record) { static_cast<CsvRecord*>(record)->has_line_ending = true; }

}  // namespace

void for_each_csv_record(Lines lines, char separator, const std::function<bool(const CsvRecord&)>& visit) {
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  CsvRecord record;
  while (const auto line = lines.next()) {
    if (record.line == 0) record.line = line->number;
    record.text += line->text;
    // libcsv grows its buffer by a fixed step, which would make a long cell cost quadratic time.
    csv_set_blk_size(&parser, std::max(csv_get_buffer_size(&parser), line->text.size()));
    csv_parse(&parser, line->text.data(), line->text.size(), add_cell, end_record, &record);
    if (csv_error(&parser) == CSV_ENOMEM) throw std::bad_alloc();
    if (!record.has_line_ending) continue;
    if (!visit(record)) return;
    record.cells.clear();
    record.text.clear();
    record = {.cells = std::move(record.cells), .text = std::move(record.text)};
  }
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  record.has_open_quote = csv_fini(&parser, add_cell, nullptr, &record) != 0;
  if (!record.text.empty()) visit(record);
}

CsvCells csv_cells(std::string_view text, char separator) {
  CsvCells cells;
  for_each_csv_record(Lines(text), separator, [&](const CsvRecord& record) {
    cells = record.cells;
    return false;
  });
  return cells;
}

}  // namespace fabmark::results
