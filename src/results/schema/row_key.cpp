#include "results/schema/row_key.hpp"

#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::results {

namespace {

/// Whether an environment variable, given as NAME=VALUE, chooses how an MPI library runs its collectives.
bool chooses_collectives(std::string_view variable) {
  const std::string_view name = variable.substr(0, variable.find('='));
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return name.starts_with("OMPI_MCA_coll") || name.starts_with("UCC_") || name.starts_with("I_MPI_ADJUST_") ||
         name.starts_with("I_MPI_TUNING") || has("COLL") || has("ALGORITHM");
}

/// The row's settings and those variables, so that launches which differ in them are not pooled.
std::string settings_of(const Result& row) {
  std::string settings = joined(words_of(row.settings), " ");
  bool kept = false;
  for (const std::string_view word : words_of(row.environment)) {
    // A word without '=' continues the value before it.
    if (word.find('=') != std::string_view::npos) kept = chooses_collectives(word);
    if (kept) append_word(settings, word);
  }
  return settings;
}

}  // namespace

std::vector<KeyColumns> loosenings(Likeness likeness, const KeyColumns& ignored) {
  using enum KeyColumn;
  // The narrow ones come first, so that each of two rails finds its own row when the settings of both change.
  std::vector<KeyColumns> all{{domain}, {settings}, {domain, settings}};
  if (likeness == Likeness::replacement)
    all = {{settings, algorithm}, {settings, algorithm, provider}, chosen_columns};
  for (KeyColumns& loose : all) loose.insert(ignored.begin(), ignored.end());
  return all;
}

RowKey RowKey::of(const Result& row) {
  return {{row.benchmark, row.variant, row.dtype, row.ranks ? std::to_string(*row.ranks) : "", row.provider,
           row.backend, row.algorithm, settings_of(row), row.domain, std::to_string(row.streams.value_or(1)),
           std::to_string(row.groups.value_or(1))},
          row.bytes,
          row.step};
}

RowKey RowKey::without(const KeyColumns& dropped) const {
  RowKey key = *this;
  for (const KeyColumn column : dropped) key.columns[static_cast<std::size_t>(column)].clear();
  return key;
}

KeyColumns shared_columns(std::span<const RowKey* const> keys) {
  KeyColumns shared = all_columns_but({});
  for (const RowKey* key : keys)
    std::erase_if(shared, [&](KeyColumn column) { return (*key)[column] != (*keys[0])[column]; });
  return shared;
}

KeyColumns all_columns_but(const KeyColumns& columns) {
  KeyColumns others;
  for (const KeyColumn column : all_of_enum<KeyColumn>()) {
    if (!columns.contains(column)) others.insert(column);
  }
  return others;
}

std::string describe(const RowKey& key, const KeyColumns& hidden) {
  std::string text;
  for (const KeyColumn column : all_of_enum<KeyColumn>()) {
    const bool repeats = column == KeyColumn::variant && key[column] == key[KeyColumn::benchmark];
    if (hidden.contains(column) || key[column].empty() || repeats) continue;
    const bool is_count = column == KeyColumn::streams || column == KeyColumn::groups;
    if (is_count && key[column] == "1") continue;
    if (column == KeyColumn::domain) append_word(text, "on");
    append_word(text, key[column]);
    if (column == KeyColumn::ranks) text += key[column] == "1" ? " rank" : " ranks";
    if (is_count) append_word(text, name_of(column));
  }
  const bool in_kib = key.bytes > 0U && *key.bytes % KiB == 0;
  if (key.bytes) append_word(text, in_kib ? format_bytes(*key.bytes) : fmt::format("{} B", *key.bytes));
  if (key.step) append_word(text, fmt::format("step {}", *key.step));
  return text;
}

}  // namespace fabmark::results
