#include "results/schema/columns.hpp"

#include <array>

namespace fabmark::results {

std::span<const Column> result_columns() {
  static constexpr auto columns = std::to_array<Column>({
      {"schema", &Result::schema},
      {"run_id", &Result::run_id},
      {"benchmark", &Result::benchmark},
      {"variant", &Result::variant},
      {"provider", &Result::provider},
      {"backend", &Result::backend},
      {"algorithm", &Result::algorithm},
      {"dtype", &Result::dtype},
      {"ranks", &Result::ranks},
      {"bytes", &Result::bytes},
      {"step", &Result::step},
      {"settings", &Result::settings},
      {"iterations", &Result::iterations},
      {"transfers", &Result::transfers},
      {"total_bytes", &Result::total_bytes},
      {"elapsed_us", &Result::elapsed_us},
      {"mean_us", &Result::mean_us},
      {"min_us", &Result::min_us},
      {"p50_us", &Result::p50_us},
      {"p99_us", &Result::p99_us},
      {"p999_us", &Result::p999_us},
      {"max_us", &Result::max_us},
      {"mb_per_s", &Result::mb_per_s},
      {"transfers_per_s", &Result::transfers_per_s},
      {"wrong", &Result::wrong},
      {"checked", &Result::checked},
      {"lost", &Result::lost},
      {"early_markers", &Result::early_markers},
      {"note", &Result::note},
      {"bus_mb_per_s", &Result::bus_mb_per_s},
      {"speedup", &Result::speedup},
      {"skew_us", &Result::skew_us},
      {"slowest_rank", &Result::slowest_rank},
      {"nodes", &Result::nodes},
      {"network_bytes", &Result::network_bytes},
      {"compute_us", &Result::compute_us},
      {"communication_us", &Result::communication_us},
      {"waiting_us", &Result::waiting_us},
      {"hidden_share", &Result::hidden_share},
      {"objective", &Result::objective},
      {"test_error", &Result::test_error},
      {"label", &Result::label},
      {"hosts", &Result::hosts},
      {"addresses", &Result::addresses},
      {"cpu", &Result::cpu},
      {"binding", &Result::binding},
      {"fabmark_version", &Result::fabmark_version},
      {"libfabric_version", &Result::libfabric_version},
      {"mpi_version", &Result::mpi_version},
      {"environment", &Result::environment},
      {"command", &Result::command},
      {"started_at", &Result::started_at},
      // Since schema 2.
      {"domain", &Result::domain},
      {"streams", &Result::streams},
      {"min_stream_mb_per_s", &Result::min_stream_mb_per_s},
      {"cpu_percent", &Result::cpu_percent},
  });
  return columns;
}

}  // namespace fabmark::results
