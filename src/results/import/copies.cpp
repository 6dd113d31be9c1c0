#include "results/import/copies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "results/schema/columns.hpp"

namespace fabmark::results {
namespace {

/// Two launches may print a few equal figures by chance, such as a link's full rate, but not this many.
constexpr std::size_t figures_beyond_chance = 20;

/// How far printing may move a figure: tables have two decimals, or at least four significant digits.
float rounding_of(float figure) { return std::max(0.0051F, figure * 5.1e-4F); }

bool is_figure(float value) { return !std::isnan(value); }

bool may_be_one_occasion(const std::string& one, const std::string& other) {
  return one.empty() || other.empty() || one == other;
}

std::size_t hash_of_description(const Result& row) {
  return std::hash<std::string>()(fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", row.benchmark, row.variant,
                                              row.backend, row.algorithm, row.settings, row.domain,
                                              row.hosts));
}

/// cpu_percent is left out, since the CSV of schema 2 has it with fewer digits than the JSON.
std::size_t hash_of_row(const Result& row) {
  std::size_t hash = hash_of_description(row);
  for (const Column& column : result_columns()) {
    const auto* whole = std::get_if<Result::Whole Result::*>(&column.field);
    const auto* real = std::get_if<Result::Real Result::*>(&column.field);
    if (whole != nullptr && column.name != "schema")
      hash = hash * 31 + std::hash<Result::Whole>()(row.**whole);
    if (real != nullptr && column.name != "cpu_percent")
      hash = hash * 31 + std::hash<Result::Real>()(row.**real);
  }
  return hash;
}

}  // namespace

bool CopyFinder::begin_file(std::string_view text, const std::string& occasion) {
  std::vector<std::size_t>& equal = texts_[std::hash<std::string_view>()(text)];
  const auto is_original = [&](std::size_t file) { return may_be_one_occasion(occasions_[file], occasion); };
  const bool is_new = std::ranges::none_of(equal, is_original);
  if (is_new) equal.push_back(occasions_.size());
  occasions_.push_back(occasion);
  return is_new;
}

CopyFinder::Part& CopyFinder::new_part(const Result& row, const RowOrigin& origin) {
  return parts_.emplace_back(
      Part{occasions_.size() - 1, origin, row.benchmark, hash_of_description(row), !row.started_at.empty()});
}

void CopyFinder::add_figures(Part& part, const Result& row, bool is_printed) {
  // Beside these columns a table may have its bandwidth in Gbit/s or GB/s, with too few digits to compare.
  const bool has_coarse_rate = is_printed && (row.p50_us || row.bus_mb_per_s);
  const std::array values{row.mean_us, row.p50_us,     row.p99_us,
                          row.max_us,  row.compute_us, has_coarse_rate ? std::nullopt : row.mb_per_s};
  part.has_wrong_data = part.has_wrong_data || row.wrong > 0U;
  if (std::ranges::none_of(values, &Result::Real::has_value)) return;
  Row& added = part.rows.emplace_back(Row{row.bytes.value_or(0), {}});
  std::ranges::transform(values, added.figures.begin(), [](const Result::Real& value) {
    return static_cast<float>(std::min(value.value_or(std::nan("")), 1e30));
  });
}

bool CopyFinder::add_stored_row(const Result& row, const RowOrigin& origin) {
  if (!origin.has_run_id) return true;
  StoredLaunch& launch = stored_[row.run_id + '\n' + row.started_at + '\n' + occasions_.back()];
  if (launch.part == nullptr) launch.part = &new_part(row, origin);
  if (std::exchange(launch.last_file, occasions_.size()) != occasions_.size()) launch.next = 0;
  // A script may give different launches one run_id, so the rows must be equal too.
  const std::size_t hash = hash_of_row(row);
  if (launch.next < launch.hashes.size() && launch.hashes[launch.next] == hash) {
    ++launch.next;
    return false;
  }
  launch.hashes.push_back(hash);
  launch.next = launch.hashes.size();
  add_figures(*launch.part, row, false);
  return true;
}

void CopyFinder::add_printed_row(const Result& row, const RowOrigin& origin) {
  const bool goes_on = !parts_.empty() && parts_.back().file == occasions_.size() - 1 &&
                       parts_.back().origin.table == origin.table;
  add_figures(goes_on ? parts_.back() : new_part(row, origin), row, true);
}

bool CopyFinder::may_be_copy(const Part& table, const Part& original) const {
  if (table.is_copy || (table.has_wrong_data && !original.has_wrong_data)) return false;
  if (!may_be_one_occasion(occasions_[table.file], occasions_[original.file])) return false;
  const std::string& id = table.origin.test_id;
  if (!id.empty() && !original.origin.test_id.empty() && id != original.origin.test_id) return false;
  if (table.origin.form == original.origin.form)
    return table.file != original.file && table.description == original.description;
  // fabmark's table does not name its benchmark.
  if (table.origin.form == Form::own_table) return original.origin.form == Form::stored;
  return table.benchmark == original.benchmark;
}

/// Whether the table has the rows of the original that end with the row `last`. In the same form, their
/// figures must be many and equal. In another form a few are enough, but each row has only one copy in each
/// form: a second table with those figures is another launch.
bool CopyFinder::claim_rows(const Part& table, Part& original, std::size_t last) {
  if (last + 1 < table.rows.size()) return false;
  const std::span rows = std::span(original.rows).first(last + 1).last(table.rows.size());
  const bool same_form = table.origin.form == original.origin.form;
  std::size_t equal_figures = 0;
  const auto same_figures = [&](const Row& one, const Row& other) {
    for (std::size_t i = 0; i < one.figures.size(); ++i) {
      const float difference = std::abs(one.figures[i] - other.figures[i]);
      if (difference > (same_form ? 0 : rounding_of(one.figures[i]))) return false;
      equal_figures += is_figure(difference) ? 1 : 0;
    }
    return one.bytes == other.bytes;
  };
  if (!std::ranges::equal(table.rows, rows, same_figures) || equal_figures < rows.size()) return false;
  if (equal_figures >= figures_beyond_chance) return true;
  const auto form = static_cast<std::uint8_t>(1U << static_cast<unsigned>(table.origin.form));
  if (same_form || (rows.front().copied_as & form) != 0) return false;
  for (Row& row : rows) row.copied_as |= form;
  return true;
}

void CopyFinder::mark_copies_by_figures() {
  // Tables are looked up by the size and the first figure of their last row.
  std::multimap<std::pair<std::uint64_t, float>, Part*> tables;
  for (Part& part : parts_) {
    if (part.origin.form == Form::stored || part.rows.empty()) continue;
    const Row& last = part.rows.back();
    tables.emplace(std::pair(last.bytes, *std::ranges::find_if(last.figures, is_figure)), &part);
  }
  for (Part& original : parts_) {
    for (std::size_t last = 0; last < original.rows.size() && !original.is_copy; ++last) {
      const Row& row = original.rows[last];
      for (const float figure : row.figures) {
        if (!is_figure(figure)) continue;
        const auto end = tables.upper_bound({row.bytes, figure + rounding_of(figure)});
        for (auto at = tables.lower_bound({row.bytes, figure - rounding_of(figure)}); at != end; ++at) {
          Part& table = *at->second;
          if (may_be_copy(table, original)) table.is_copy = claim_rows(table, original, last);
        }
      }
    }
  }
}

std::vector<std::vector<std::size_t>> CopyFinder::tables_to_keep() {
  // Of two forms of one launch, the one that says more comes first and is kept.
  std::ranges::stable_sort(parts_, {}, [](const Part& part) {
    const Form form = part.origin.form;
    return std::tuple(form != Form::stored, form == Form::server, !part.is_dated, ~part.rows.size(), form);
  });
  std::unordered_map<std::string_view, const Part*> clients;
  for (Part& part : parts_) {
    if (part.origin.test_id.empty()) continue;
    const Part& client = *clients.try_emplace(part.origin.test_id, &part).first->second;
    part.is_copy =
        part.origin.form == Form::server && client.origin.form != Form::server && may_be_copy(part, client);
  }
  mark_copies_by_figures();

  std::vector<std::vector<std::size_t>> kept(occasions_.size());
  for (const Part& part : parts_) {
    if (part.origin.form != Form::stored && !part.is_copy) kept[part.file].push_back(part.origin.table);
  }
  for (std::vector<std::size_t>& numbers : kept) std::ranges::sort(numbers);
  return kept;
}

}  // namespace fabmark::results
