#include "results/trend/join_rows.hpp"

#include <algorithm>
#include <map>

namespace fabmark::results {
namespace {

using MayJoin = bool (*)(const RowHistory&, const RowHistory&);

/// Whether `later` ran after `row`, or in one gap of it.
bool replaces(const RowHistory& later, const RowHistory& row) {
  return row.position(later.points.front().launch) == row.position(later.points.back().launch + 1);
}

bool shares_no_launch(const RowHistory& later, const RowHistory& row) {
  return std::ranges::all_of(later.points, [&](const RowHistory::Point& point) {
    return row.position(point.launch) == row.position(point.launch + 1);
  });
}

void absorb(RowHistory& row, const RowHistory& later) {
  const auto first_moved = static_cast<std::ptrdiff_t>(row.position(later.points.front().launch));
  const std::ptrdiff_t first_added = std::ssize(row.points);
  for (const RowHistory::Point& point : later.points) row.points.emplace_back(point).key += row.keys.size();
  row.keys.insert(row.keys.end(), later.keys.begin(), later.keys.end());
  std::ranges::inplace_merge(row.points.begin() + first_moved, row.points.begin() + first_added,
                             row.points.end(), {}, &RowHistory::Point::launch);
}

/// `alike` is in the order of the rows' first launches.
std::vector<RowHistory> join_alike(std::span<RowHistory> alike, MayJoin may_join) {
  std::vector<RowHistory> joined_rows;
  for (auto later = alike.begin(); later != alike.end(); ++later) {
    const auto takes_it = [&](const RowHistory& row) { return may_join(*later, row); };
    const auto target = std::ranges::find_if(joined_rows, takes_it);
    bool unique = target != joined_rows.end() && std::none_of(target + 1, joined_rows.end(), takes_it);
    for (auto rival = later + 1; unique && rival != alike.end(); ++rival) {
      if (rival->points.front().launch > later->points.back().launch) break;
      unique = !may_join(*rival, *target) || may_join(*rival, *later);
    }
    if (unique) {
      absorb(*target, *later);
    } else {
      joined_rows.push_back(std::move(*later));
    }
  }
  return joined_rows;
}

std::vector<RowHistory> join_without(std::vector<RowHistory> rows, const KeyColumns& loose,
                                     MayJoin may_join) {
  std::ranges::stable_sort(rows, {}, [](const RowHistory& row) { return row.points.front().launch; });
  std::map<std::pair<RowKey, const Metric*>, std::vector<RowHistory>> groups;
  for (RowHistory& row : rows) {
    auto& alike = groups[{row.key().without(loose), row.metric}];
    alike.push_back(std::move(row));
  }
  rows.clear();
  for (auto& [key, alike] : groups) std::ranges::move(join_alike(alike, may_join), std::back_inserter(rows));
  return rows;
}

}  // namespace

std::vector<RowHistory> join_rows(std::vector<RowHistory> rows, const KeyColumns& ignored) {
  if (!ignored.empty()) rows = join_without(std::move(rows), ignored, shares_no_launch);
  for (const Likeness likeness : {Likeness::same, Likeness::replacement}) {
    for (const KeyColumns& loose : loosenings(likeness, ignored))
      rows = join_without(std::move(rows), loose, replaces);
  }
  return rows;
}

}  // namespace fabmark::results
