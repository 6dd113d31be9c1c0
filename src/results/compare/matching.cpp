#include "results/compare/matching.hpp"

#include <algorithm>
#include <map>

#include "util/text.hpp"

namespace fabmark::results {
namespace {

bool never_gives(const ResultSet& side, Trait trait) {
  return std::all_of(side.points().begin(), side.points().end(),
                     [&](const ResultSet::Entry& entry) { return entry.first[trait].empty(); });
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
std::string differences_between(const PointKey& base, const PointKey& candidate) {
  std::string text;
  for (const Trait trait : all_of_enum<Trait>()) {
    if (base[trait] == candidate[trait] || base[trait].empty() || candidate[trait].empty()) continue;
    const bool by_word = trait == Trait::settings;
    append_item(text, ", ",
                fmt::format("{} {} -> {}", name_of(trait),
                            by_word ? words_missing_from(base[trait], candidate[trait]) : base[trait],
                            by_word ? words_missing_from(candidate[trait], base[trait]) : candidate[trait]));
  }
  return text;
}

std::vector<Match> match_equal_keys(const ResultSet& base, const ResultSet& candidate) {
  std::vector<Match> matches;
  auto before = base.points().begin();
  auto after = candidate.points().begin();
  while (before != base.points().end() || after != candidate.points().end()) {
    const auto order = before == base.points().end()       ? std::strong_ordering::greater
                       : after == candidate.points().end() ? std::strong_ordering::less
                                                           : before->first <=> after->first;
    const Match match{std::is_lteq(order) ? &*before++ : nullptr, std::is_gteq(order) ? &*after++ : nullptr};
    const Point& point = (match.candidate != nullptr ? match.candidate : match.base)->second;
    if (!point.is_interval || point.wrong) matches.push_back(match);
  }
  return matches;
}

/// Calls `visit` with each lone point of BASE and lone point of NEW that alone are equal but for `loose`.
template <class Visit>
void for_each_near_match(std::vector<Match>& matches, Traits loose, const Visit& visit) {
  std::map<PointKey, std::array<std::vector<Match*>, 2>> lone;
  for (Match& match : matches) {
    if (match.candidate == nullptr) lone[match.base->first.without(loose)][0].push_back(&match);
    if (match.base == nullptr) lone[match.candidate->first.without(loose)][1].push_back(&match);
  }
  for (const auto& [key, sides] : lone) {
    if (sides[0].size() == 1 && sides[1].size() == 1) visit(*sides[0][0], *sides[1][0]);
  }
}

}  // namespace

std::vector<Match> match_points(const ResultSet& base, const ResultSet& candidate, Traits ignored) {
  std::vector<Match> matches = match_equal_keys(base, candidate);

  ignored.add(Trait::settings);
  for (const Trait trait : all_of_enum<Trait>()) {
    if (never_gives(base, trait) || never_gives(candidate, trait)) ignored.add(trait);
  }
  for_each_near_match(matches, ignored, [](Match& before, Match& after) {
    std::swap(before.candidate, after.candidate);
    before.note = differences_between(before.base->first, before.candidate->first);
  });
  std::erase_if(matches,
                [](const Match& match) { return match.base == nullptr && match.candidate == nullptr; });

  // fabmark picks these two itself, so they can change although the command did not.
  ignored.add(Trait::provider);
  ignored.add(Trait::algorithm);
  for_each_near_match(matches, ignored, [](Match& before, const Match& after) {
    before.note = fmt::format("changed {} (see --ignore)",
                              differences_between(before.base->first, after.candidate->first));
  });
  return matches;
}

}  // namespace fabmark::results
