#include "results/compare/matching.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "util/text.hpp"

namespace fabmark::results {
namespace {

bool never_fills(const ResultSet& side, KeyColumn column) {
  return std::all_of(side.measurements().begin(), side.measurements().end(),
                     [&](const ResultSet::Entry& entry) { return entry.first[column].empty(); });
}

/// "provider shm -> tcp, settings window=64 -> window=8"
std::string differences_between(const RowKey& base, const RowKey& candidate) {
  std::string text;
  for (const KeyColumn column : all_of_enum<KeyColumn>()) {
    if (base[column] == candidate[column] || base[column].empty() || candidate[column].empty()) continue;
    const bool by_word = column == KeyColumn::settings;
    append_item(
        text, ", ",
        fmt::format("{} {} -> {}", name_of(column),
                    by_word ? words_missing_from(base[column], candidate[column]) : base[column],
                    by_word ? words_missing_from(candidate[column], base[column]) : candidate[column]));
  }
  return text;
}

std::vector<Match> match_equal_keys(const ResultSet& base, const ResultSet& candidate) {
  std::vector<Match> matches;
  for (const ResultSet::Entry& entry : base.measurements()) {
    const auto other = candidate.measurements().find(entry.first);
    matches.push_back({&entry, other == candidate.measurements().end() ? nullptr : &*other});
  }
  for (const ResultSet::Entry& entry : candidate.measurements()) {
    if (!base.measurements().contains(entry.first)) matches.push_back({nullptr, &entry});
  }
  std::erase_if(matches, [](const Match& match) {
    return match.either().second.is_interval && !match.either().second.wrong;
  });
  return matches;
}

/// OSU and IMB give the size of an alltoall or a scatter for each peer, where fabmark and nccl-tests give the
/// whole input. This is the collective's name for such a row of OSU or IMB, and empty for any other.
std::string_view sized_per_peer(const RowKey& key) {
  const std::string name = replaced(lower_case(key[KeyColumn::benchmark]), {{"-", ""}});
  if (!name.starts_with("osu") && !name.starts_with("imb")) return "";
  if (text_after(name, "alltoall")) return "alltoall";
  return text_after(name, "scatter") && !text_after(name, "reduce") ? "scatter" : "";
}

bool is_sized_per_peer(const RowKey& key) { return !sized_per_peer(key).empty(); }

bool is_sized_as_whole_input(const RowKey& key) {
  const std::string& benchmark = key[KeyColumn::benchmark];
  const std::string& program = key[KeyColumn::algorithm];
  return benchmark == "alltoall" || benchmark == "scatter" || program == "alltoall_perf" ||
         program == "scatter_perf";
}

/// The size that OSU or IMB would give this row. Only this way round is possible, as OSU does not print its
/// ranks.
Result::Whole size_per_peer(const RowKey& key) {
  const std::uint64_t ranks = std::strtoull(key[KeyColumn::ranks].c_str(), nullptr, 10);
  if (!is_sized_as_whole_input(key) || !key.bytes || ranks == 0) return key.bytes;
  return *key.bytes % ranks == 0 ? Result::Whole(*key.bytes / ranks) : std::nullopt;
}

std::string note_on_sizes(const RowKey& base, const RowKey& candidate) {
  if (is_sized_per_peer(base) == is_sized_per_peer(candidate)) return "";
  const std::string_view collective = sized_per_peer(is_sized_per_peer(base) ? base : candidate);
  if (base.bytes == candidate.bytes)
    return fmt::format("OSU and IMB give {}'s size for each peer, and the other side's size is not converted",
                       collective);
  return fmt::format("{}'s size of {} B for each peer is an input of {} B", collective,
                     std::min(base.bytes, candidate.bytes).value_or(0),
                     std::max(base.bytes, candidate.bytes).value_or(0));
}

/// Calls `visit` with each unmatched row of BASE and of NEW whose keys are equal without the `loose` columns,
/// unless a third row has that key too.
template <class Visit>
void for_each_near_match(std::vector<Match>& matches, const KeyColumns& loose, const Visit& visit) {
  const bool per_peer = std::any_of(matches.begin(), matches.end(), [](const Match& match) {
    return is_sized_per_peer(match.either().first);
  });
  std::map<RowKey, std::array<std::vector<Match*>, 2>> unmatched;
  for (Match& match : matches) {
    if (match.has_both()) continue;
    RowKey key = match.either().first.without(loose);
    if (per_peer) key.bytes = size_per_peer(match.either().first);
    unmatched[key][match.base == nullptr ? 1 : 0].push_back(&match);
  }
  for (const auto& [key, sides] : unmatched) {
    if (sides[0].size() == 1 && sides[1].size() == 1) visit(*sides[0][0], *sides[1][0]);
  }
}

/// The domains on which BASE and NEW have each row that is still unmatched, apart from the `loose` columns.
class DomainsOfRows {
 public:
  DomainsOfRows(const std::vector<Match>& matches, KeyColumns loose) : loose_(std::move(loose)) {
    loose_.insert(KeyColumn::domain);
    for (const Match& match : matches) {
      if (!match.has_both()) domains_[match.either().first.without(loose_)];
    }
    if (domains_.empty()) return;
    for (const Match& match : matches) {
      add(match.base, 0);
      add(match.candidate, 1);
    }
  }

  bool is_only_one(const ResultSet::Entry& row, std::size_t side) const { return of(row)[side].size() == 1; }

  /// Empty unless the domains are why this row has no counterpart.
  std::string why_unmatched(const ResultSet::Entry& row) const {
    const auto& [base, candidate] = of(row);
    if (base.empty() || candidate.empty() || base == candidate || base.size() + candidate.size() == 2)
      return "";
    const auto name = [](std::string_view domain) { return domain.empty() ? "no recorded domain" : domain; };
    return fmt::format(
        "BASE has this row on {}, and NEW on {}: where a side has several domains, only equal ones are "
        "compared "
        "(-d measures one)",
        joined(base, " | ", name), joined(candidate, " | ", name));
  }

 private:
  using Sides = std::array<std::set<std::string_view>, 2>;

  const Sides& of(const ResultSet::Entry& row) const { return domains_.at(row.first.without(loose_)); }

  void add(const ResultSet::Entry* row, std::size_t side) {
    if (row == nullptr) return;
    const auto found = domains_.find(row->first.without(loose_));
    if (found != domains_.end()) found->second[side].insert(row->first[KeyColumn::domain]);
  }

  KeyColumns loose_;
  std::map<RowKey, Sides> domains_;
};

/// Matches the rows that differ only in the `loose` columns. If the domain is one of them and not
/// `any_domain`, each side must have the row on one domain only: then the card has another name, and is not
/// another rail.
void match_without(std::vector<Match>& matches, const KeyColumns& loose, bool any_domain) {
  const DomainsOfRows domains(matches, loose);
  for_each_near_match(matches, loose, [&](Match& before, Match& after) {
    const bool one_each = domains.is_only_one(*before.base, 0) && domains.is_only_one(*after.candidate, 1);
    if (loose.contains(KeyColumn::domain) && !any_domain && !one_each) return;
    std::swap(before.candidate, after.candidate);
    before.note = differences_between(before.base->first, before.candidate->first);
    add_note(before.note, note_on_sizes(before.base->first, before.candidate->first));
  });
  std::erase_if(matches,
                [](const Match& match) { return match.base == nullptr && match.candidate == nullptr; });
}

void explain_unmatched(std::vector<Match>& matches, const KeyColumns& ignored) {
  const DomainsOfRows domains(matches, loosenings(Likeness::same, ignored).back());
  for (Match& match : matches) {
    if (!match.has_both()) match.note = domains.why_unmatched(match.either());
  }
  for (const KeyColumns& columns : loosenings(Likeness::replacement, ignored)) {
    for_each_near_match(matches, columns, [](Match& before, const Match& after) {
      if (!before.note.empty()) return;
      before.note = fmt::format("changed {} (see --ignore)",
                                differences_between(before.base->first, after.candidate->first));
    });
  }
}

}  // namespace

std::string words_missing_from(std::string_view text, std::string_view other) {
  Words others = words_of(other);
  std::sort(others.begin(), others.end());
  std::string missing;
  for (const std::string_view word : words_of(text)) {
    if (!std::binary_search(others.begin(), others.end(), word)) append_word(missing, word);
  }
  return missing.empty() ? "none" : missing;
}

std::vector<Match> match_rows(const ResultSet& base, const ResultSet& candidate, KeyColumns ignored) {
  std::vector<Match> matches = match_equal_keys(base, candidate);

  const bool any_domain = ignored.contains(KeyColumn::domain);
  for (const KeyColumn column : all_of_enum<KeyColumn>()) {
    if (never_fills(base, column) || never_fills(candidate, column)) ignored.insert(column);
  }
  ignored.erase(KeyColumn::domain);
  // First without the ignored columns, since they may be all that tells two rows of one side apart.
  for (const KeyColumns& columns : {KeyColumns(), ignored}) {
    for (const KeyColumns& loose : loosenings(Likeness::same, columns))
      match_without(matches, loose, any_domain);
  }
  explain_unmatched(matches, ignored);
  return matches;
}

}  // namespace fabmark::results
