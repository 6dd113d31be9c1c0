#include "results/compare/matching.hpp"

#include <algorithm>
#include <map>

#include "util/text.hpp"

namespace fabmark::results {
namespace {

bool never_fills(const ResultSet& side, KeyColumn column) {
  return std::all_of(side.measurements().begin(), side.measurements().end(),
                     [&](const ResultSet::Entry& entry) { return entry.first[column].empty(); });
}

std::string words_missing_from(std::string_view text, std::string_view other) {
  Words others = words_of(other);
  std::sort(others.begin(), others.end());
  std::string missing;
  for (const std::string_view word : words_of(text)) {
    if (!std::binary_search(others.begin(), others.end(), word)) append_word(missing, word);
  }
  return missing.empty() ? "none" : missing;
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

/// Calls `visit` with each unmatched row of BASE and of NEW whose keys are equal without the `loose` columns,
/// unless a third row has that key too.
template <class Visit>
void for_each_near_match(std::vector<Match>& matches, const KeyColumns& loose, const Visit& visit) {
  std::map<RowKey, std::array<std::vector<Match*>, 2>> unmatched;
  for (Match& match : matches) {
    if (match.candidate == nullptr) unmatched[match.base->first.without(loose)][0].push_back(&match);
    if (match.base == nullptr) unmatched[match.candidate->first.without(loose)][1].push_back(&match);
  }
  for (const auto& [key, sides] : unmatched) {
    if (sides[0].size() == 1 && sides[1].size() == 1) visit(*sides[0][0], *sides[1][0]);
  }
}

}  // namespace

std::vector<Match> match_rows(const ResultSet& base, const ResultSet& candidate, KeyColumns ignored) {
  std::vector<Match> matches = match_equal_keys(base, candidate);

  ignored.insert(KeyColumn::settings);
  for (const KeyColumn column : all_of_enum<KeyColumn>()) {
    if (never_fills(base, column) || never_fills(candidate, column)) ignored.insert(column);
  }
  for_each_near_match(matches, ignored, [](Match& before, Match& after) {
    std::swap(before.candidate, after.candidate);
    before.note = differences_between(before.base->first, before.candidate->first);
  });
  std::erase_if(matches,
                [](const Match& match) { return match.base == nullptr && match.candidate == nullptr; });

  // fabmark picks these two itself, so they can change although the command did not.
  ignored.insert(KeyColumn::provider);
  ignored.insert(KeyColumn::algorithm);
  for_each_near_match(matches, ignored, [](Match& before, const Match& after) {
    before.note = fmt::format("changed {} (see --ignore)",
                              differences_between(before.base->first, after.candidate->first));
  });
  return matches;
}

}  // namespace fabmark::results
