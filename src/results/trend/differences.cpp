#include "results/trend/differences.hpp"

#include "results/compare/matching.hpp"

namespace fabmark::results {
namespace {

/// Not the command, which tends to name another output file every night.
constexpr auto setup_columns = std::to_array<std::pair<std::string_view, std::string Launch::*>>({
    {"fabmark_version", &Launch::fabmark_version},
    {"libfabric_version", &Launch::libfabric_version},
    {"mpi_version", &Launch::mpi_version},
    {"libraries", &Launch::libraries},
    {"environment", &Launch::environment},
    {"hosts", &Launch::hosts},
    {"cpu", &Launch::cpu},
    {"binding", &Launch::binding},
    {"label", &Launch::label},
});

std::string text_of(CaveatBits caveats) {
  std::string text;
  for (const Caveat caveat : all_of_enum<Caveat>()) {
    if (caveats[static_cast<std::size_t>(caveat)]) append_word(text, name_of(caveat));
  }
  return text;
}

}  // namespace

std::vector<Difference> differences_at(const RowHistory& row, std::size_t before, std::size_t after,
                                       std::span<const DatedLaunch> launches) {
  std::vector<Difference> differences;
  const auto compare_cells = [&](std::string_view column, const std::string& old, const std::string& now) {
    // Files before schema 3 do not record their libraries.
    if (old == now || (column == "libraries" && (old.empty() || now.empty()))) return;
    Difference difference{column, old.empty() ? "none" : old, now.empty() ? "none" : now};
    if (column == "hosts" || column == "libraries" || column == "environment" || column == "settings") {
      const Difference in_words{column, words_missing_from(old, now), words_missing_from(now, old)};
      if (in_words.base != in_words.candidate) difference = in_words;
    }
    differences.push_back(std::move(difference));
  };
  const RowHistory::Point& old = row.points[before];
  const RowHistory::Point& now = row.points[after];
  for (const auto& [column, field] : setup_columns)
    compare_cells(column, launches[old.launch].*field, launches[now.launch].*field);
  for (const KeyColumn column : all_of_enum<KeyColumn>())
    compare_cells(name_of(column), row.keys[old.key][column], row.keys[now.key][column]);
  compare_cells("caveats", text_of(old.caveats), text_of(now.caveats));
  return differences;
}

}  // namespace fabmark::results
