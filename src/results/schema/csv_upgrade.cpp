#include "results/schema/csv_upgrade.hpp"

#include <algorithm>
#include <utility>

#include "results/schema/columns.hpp"
#include "results/schema/file_io.hpp"
#include "results/schema/staged_file.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace fabmark::results {

bool is_result_header(const CsvCells& cells) {
  const auto columns = result_columns();
  return cells.size() >= schema1_columns && cells.size() <= columns.size() &&
         std::ranges::equal(cells, columns.first(cells.size()), {}, {}, &Column::name);
}

void add_missing_columns(const std::string& path) {
  const auto columns = result_columns();
  TextFile old(path);
  const Lines lines(old, longest_appended_row);
  StagedFile upgraded(follow_symlinks(path));
  std::string text(old.byte_order_mark());
  std::size_t width = 0;
  for_each_csv_record(lines, ',', [&](const CsvRecord& record) {
    if (record.has_open_quote) fail<UsageError>("a quote is never closed; finish or remove its row");
    const std::size_t end = text.size() + record.text.find_last_not_of(" \t\r\n") + 1;
    text += record.text;
    // Files that were joined with `cat` have several headers.
    if (is_result_header(record.cells)) {
      width = record.cells.size();
      const auto after_comma = [](const Column& column) { return fmt::format(",{}", column.name); };
      text.insert(end, joined(columns.subspan(width), "", after_comma));
    } else if (record.cells.size() == width) {
      text.insert(end, columns.size() - width, ',');
    }
    if (text.size() > MiB) upgraded.write(std::exchange(text, {}), {});
    return true;
  });
  upgraded.write(text, {});
  upgraded.publish();
}

}  // namespace fabmark::results
