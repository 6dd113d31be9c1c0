#include "results/schema/csv_upgrade.hpp"

#include <csv.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <utility>

#include "results/schema/columns.hpp"
#include "results/schema/file_io.hpp"
#include "results/schema/staged_file.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::results {
namespace {

/// The record that is being parsed. It spans several lines if a quoted cell does.
struct CellCount {
  std::size_t cells = 0;
  bool ended = false;
};

void count_cell(void* /*text*/, std::size_t /*size*/, void* count) noexcept {
  ++static_cast<CellCount*>(count)->cells;
}

void end_count(int /*ending*/, void* count) noexcept { static_cast<CellCount*>(count)->ended = true; }

}  // namespace

std::size_t columns_in_header(std::string_view line) {
  const Words names = split(trim(without_prefix(line, byte_order_mark)), ',');
  const auto columns = result_columns();
  const auto same = [](std::string_view name, const Column& column) { return name == column.name; };
  const bool known = names.size() >= schema1_columns && names.size() <= columns.size() &&
                     std::equal(names.begin(), names.end(), columns.begin(), same);
  return known ? names.size() : 0;
}

void add_missing_columns(const std::string& path) {
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  const auto columns = result_columns();
  std::ifstream old(path, std::ios::binary);
  StagedFile upgraded(follow_symlinks(path));
  std::string text;
  CellCount count{.ended = true};
  std::size_t header_cells = 0;
  for (std::string line; std::getline(old, line);) {
    if (count.ended) count = {};
    line += '\n';
    csv_parse(&parser, line.data(), line.size(), count_cell, end_count, &count);
    const std::size_t end = line.find_last_not_of(" \t\r\n") + 1;
    // Files that were joined with `cat` have several headers.
    if (const std::size_t cells = count.ended ? columns_in_header(line) : 0) {
      header_cells = cells;
      const auto after_comma = [](const Column& column) { return fmt::format(",{}", column.name); };
      line.insert(end, joined(columns.subspan(cells), "", after_comma));
    } else if (count.ended && count.cells == header_cells) {
      line.insert(end, columns.size() - header_cells, ',');
    }
    text += line;
    if (text.size() > MiB) upgraded.write(std::exchange(text, {}), {});
  }
  if (!old.eof() || old.bad()) fail<UsageError>("--append: cannot read '{}': {}", path, errno_text());
  if (!count.ended)
    fail<UsageError>("--append: a quote in '{}' is never closed; finish or remove its row", path);
  upgraded.write(text, {});
  upgraded.publish();
}

}  // namespace fabmark::results
