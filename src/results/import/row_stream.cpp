#include "results/import/row_stream.hpp"

#include <fmt/core.h>

#include <utility>

namespace fabmark::results {

void RowStream::add(Result row) {
  complete_metric(row);
  has_wrong_data_ = has_wrong_data_ || row.wrong > 0U;
  if (row.run_id.empty()) {
    Repeats& seen = repeats_[RowKey::of(row)];
    if (std::exchange(seen.last_table, table_) != table_) ++seen.launches;
    row.run_id = fmt::format("{}#{}", place.file, seen.launches);
  }
  empty_ = false;
  sink_(row);
}

}  // namespace fabmark::results
