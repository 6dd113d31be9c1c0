#include "results/import/row_stream.hpp"

#include <fmt/core.h>

#include <utility>
#include "util/error.hpp"

namespace fabmark::results {

void RowStream::add(Result row) {
  if (++count > max_result_rows)
    fail<UsageError>("the results have more than the limit of {} rows; compare them in parts",
                     max_result_rows);
  has_wrong_data_ = has_wrong_data_ || row.wrong > 0U;
  if (only_counts()) return;
  complete_metric(row);
  origin.has_run_id = !row.run_id.empty();
  if (row.run_id.empty()) {
    Repeats& seen = repeats_[RowKey::of(row)];
    if (std::exchange(seen.last_table, origin.table) != origin.table) ++seen.launches;
    row.run_id = fmt::format("{}#{}", place.file, seen.launches);
  }
  sink_(row);
}

}  // namespace fabmark::results
