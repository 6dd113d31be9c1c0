#include "results/schema/columns.hpp"

#include <array>

namespace fabmark::results {
namespace {

std::string keywords_text(auto keyword) { return std::string(name_of(keyword)); }

template <class Enum>
std::string keywords_text(const std::set<Enum>& keywords) {
  return joined(keywords, " ", name_of<Enum>);
}

template <class Enum>
void store_keywords(Enum& keyword, std::string_view text) {
  keyword = find_name<Enum>(lower_case(text)).value_or(Enum{});
}

template <class Enum>
void store_keywords(std::set<Enum>& keywords, std::string_view text) {
  for (const std::string_view word : words_of(text)) {
    if (const std::optional<Enum> keyword = find_name<Enum>(lower_case(word))) keywords.insert(*keyword);
  }
}

template <auto field>
constexpr KeywordField keywords{[](const Result& row) { return keywords_text(row.*field); },
                                [](Result& row, std::string_view text) { store_keywords(row.*field, text); }};

}  // namespace

bool Column::holds_text() const {
  return std::holds_alternative<std::string Result::*>(field) || std::holds_alternative<KeywordField>(field);
}

std::string Column::text_in(const Result& row) const {
  const auto* keyword = std::get_if<KeywordField>(&field);
  return keyword != nullptr ? keyword->text(row) : row.*std::get<std::string Result::*>(field);
}

void Column::store_text(Result& row, std::string_view text) const {
  if (const auto* keyword = std::get_if<KeywordField>(&field)) return keyword->store(row, text);
  row.*std::get<std::string Result::*>(field) = text;
}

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
      // Since schema 3.
      {"status", keywords<&Result::status>},
      {"caveats", keywords<&Result::caveats>},
      {"metric", &Result::metric},
      {"from_host", &Result::from_host},
      {"to_host", &Result::to_host},
      {"groups", &Result::groups},
      {"libraries", &Result::libraries},
      {"limit_us", &Result::limit_us},
      {"chosen", &Result::chosen},
      {"passed_over", &Result::passed_over},
      {"probe", keywords<&Result::probe>},
      {"slowest_stream", &Result::slowest_stream},
      {"expected_mb_per_s", &Result::expected_mb_per_s},
      {"findings", keywords<&Result::findings>},
      {"slow_node", &Result::slow_node},
      {"slow_card", &Result::slow_card},
      {"mean_ulp", &Result::mean_ulp},
      {"max_ulp", &Result::max_ulp},
      {"same_on_all_ranks", keywords<&Result::same_on_all_ranks>},
      {"same_when_repeated", keywords<&Result::same_when_repeated>},
      {"same_at_any_length", keywords<&Result::same_at_any_length>},
  });
  return columns;
}

}  // namespace fabmark::results
