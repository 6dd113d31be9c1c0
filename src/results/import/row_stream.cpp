#include "results/import/row_stream.hpp"

#include <fmt/core.h>

#include <utility>

#include "results/import/derive_facts.hpp"

namespace fabmark::results {

std::string RowStream::place() const { return line_ == 0 ? file_ : fmt::format("{}:{}", file_, line_); }

void RowStream::add(Result row) {
  derive_facts(row);
  if (row.run_id.empty()) {
    Repeats& seen =
        repeats_[fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{} {} {}", row.benchmark, row.variant,
                             row.provider, row.domain, row.backend, row.algorithm, row.dtype, row.settings,
                             row.ranks.value_or(0), row.bytes.value_or(0), row.step.value_or(0))];
    if (std::exchange(seen.last_table, table_) != table_) ++seen.launches;
    row.run_id = fmt::format("{}#{}", file_, seen.launches);
  }
  empty_ = false;
  sink_(row);
}

}  // namespace fabmark::results
