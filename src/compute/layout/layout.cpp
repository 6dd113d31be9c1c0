#include <algorithm>
#include <cstdlib>
#include <map>

#include "compute/layout/layouts.hpp"
#include "util/error.hpp"

namespace fabmark::compute {
namespace {

using Run = Layout::Run;

/// What `count` copies of `one` touch, each `stride` after the one before.
Footprint spread(Footprint one, std::size_t count, std::ptrdiff_t stride) {
  return {checked_offset(one.first, count - 1, std::min<std::ptrdiff_t>(stride, 0)),
          checked_offset(one.last, count - 1, std::max<std::ptrdiff_t>(stride, 0))};
}

Footprint bounds_of(const Run& run) {
  return spread({run.offset, checked_offset(run.offset, run.length, 1)}, run.count, run.stride);
}

Footprint bounds_of(std::span<const Run> runs) {
  Footprint all = runs.empty() ? Footprint{} : bounds_of(runs[0]);
  for (const Run& run : runs) {
    const Footprint one = bounds_of(run);
    all = {std::min(all.first, one.first), std::max(all.last, one.last)};
  }
  return all;
}

std::ptrdiff_t signed_length(std::size_t length) { return checked_offset(0, length, 1); }

void append_run(std::vector<Run>& runs, Run run) {
  if (run.stride == signed_length(run.length)) run = {run.offset, run.length * run.count};
  if (run.count == 1) run.stride = 0;
  const bool adjoins = !runs.empty() && runs.back().count == 1 && bounds_of(runs.back()).last == run.offset;
  if (adjoins && run.count == 1) {
    runs.back().length += run.length;
  } else {
    runs.push_back(run);
  }
}

/// Sorts the ranges. Returns the first that starts inside an earlier one, or null.
const Footprint* first_overlap(std::vector<Footprint>& ranges) {
  std::sort(ranges.begin(), ranges.end(), [](Footprint a, Footprint b) { return a.first < b.first; });
  const auto found = std::adjacent_find(ranges.begin(), ranges.end(),
                                        [](Footprint a, Footprint b) { return b.first < a.last; });
  return found == ranges.end() ? nullptr : &found[1];
}

std::vector<Layout::Block> blocks_to_check(const Layout& layout) {
  std::size_t count = 0;
  for (const Run& run : layout.runs()) count += run.count;
  if (count > max_listed_blocks) {
    fail<UsageError>("the layout interleaves {} blocks, and at most {} can be checked for overlap", count,
                     max_listed_blocks);
  }
  return list_blocks(layout);
}

void require_distinct_entries(const Layout& layout) {
  std::vector<Footprint> ranges;
  for (const Run& run : layout.runs()) {
    if (run.count > 1 && std::abs(run.stride) < signed_length(run.length)) {
      fail<UsageError>("the layout's entries overlap: blocks of {} elements are {} apart", run.length,
                       run.stride);
    }
    ranges.push_back(bounds_of(run));
  }
  if (first_overlap(ranges) == nullptr) return;

  ranges.clear();
  for (const auto [offset, length] : blocks_to_check(layout))
    ranges.push_back(bounds_of(Run{offset, length}));
  if (const Footprint* range = first_overlap(ranges)) {
    fail<UsageError>("the layout's entries overlap at element {}", range->first);
  }
}

/// Treats memory as rows that are one extent long. Each item lies a row after the one before, so two of them
/// overlap if the layout uses a column twice within `count` rows.
bool items_collide(const Layout& layout, std::size_t count) {
  const std::ptrdiff_t width = std::abs(layout.extent());
  const std::ptrdiff_t lowest = bounds_of(layout.runs()).first;
  struct Piece {
    std::ptrdiff_t row;
    Footprint columns;
  };
  std::vector<Piece> pieces;
  for (const auto [offset, length] : blocks_to_check(layout)) {
    if (signed_length(length) > width) return true;
    const auto [row, column] = std::div(offset - lowest, width);
    const std::ptrdiff_t end = column + signed_length(length);
    pieces.push_back({row, {column, std::min(end, width)}});
    if (end > width) pieces.push_back({row + 1, {0, end - width}});
  }
  std::sort(pieces.begin(), pieces.end(),
            [](const Piece& a, const Piece& b) { return a.columns.first < b.columns.first; });

  const std::ptrdiff_t reach = signed_length(count);
  std::map<std::ptrdiff_t, std::ptrdiff_t> last_column_of_row;
  for (const auto& [row, columns] : pieces) {
    auto near = last_column_of_row.upper_bound(row - reach);
    for (; near != last_column_of_row.end() && near->first < row + reach;
         near = last_column_of_row.erase(near)) {
      if (near->second > columns.first) return true;
    }
    last_column_of_row[row] = columns.last;
  }
  return false;
}

/// Whether the items lie side by side in the gaps of one run, as the columns of a matrix do.
bool are_columns(const Layout& layout, std::size_t count) {
  const Run& run = layout.runs()[0];
  const Footprint row = spread({0, signed_length(run.length)}, count, layout.extent());
  return layout.runs().size() == 1 && std::abs(layout.extent()) >= signed_length(run.length) &&
         row.last - row.first <= std::abs(run.stride);
}

}  // namespace

std::ptrdiff_t checked_offset(std::ptrdiff_t start, std::size_t steps, std::ptrdiff_t stride) {
  constexpr std::ptrdiff_t limit = std::ptrdiff_t{1} << 58;
  std::ptrdiff_t offset = 0;
  if (__builtin_mul_overflow(steps, stride, &offset) || __builtin_add_overflow(start, offset, &offset) ||
      offset > limit || offset < -limit) {
    fail<UsageError>("the layout's size overflows: {} + {} * {} is beyond 2^58", start, steps, stride);
  }
  return offset;
}

std::vector<Layout::Block> list_blocks(const Layout& layout) {
  std::vector<Layout::Block> blocks;
  for (const Run& run : layout.runs()) {
    for (std::size_t i = 0; i < run.count; ++i) {
      blocks.push_back({run.offset + static_cast<std::ptrdiff_t>(i) * run.stride, run.length});
    }
  }
  return blocks;
}

Footprint footprint(const Layout& layout, std::size_t count) {
  if (count == 0 || layout.size() == 0) return {};
  checked_offset(0, count, signed_length(layout.size()));
  const Footprint one = bounds_of(layout.runs());
  const Footprint all = spread(one, count, layout.extent());
  const bool interleaved = count > 1 && std::abs(layout.extent()) < one.last - one.first;
  if (interleaved && !are_columns(layout, count) && items_collide(layout, count)) {
    fail<UsageError>("{} items of the layout overlap: each spans {} elements, and its extent is {}", count,
                     one.last - one.first, layout.extent());
  }
  return all;
}

}  // namespace fabmark::compute

namespace fabmark {

using namespace compute;

Layout::Layout(DataType type, std::span<const Run> runs) : type_(type) {
  for (const Run& run : runs) {
    if (run.length == 0 || run.count == 0) continue;
    size_ =
        static_cast<std::size_t>(checked_offset(signed_length(size_), run.count, signed_length(run.length)));
    append_run(runs_, run);
  }
  const Footprint bounds = bounds_of(runs_);
  extent_ = bounds.last - bounds.first;
  require_distinct_entries(*this);
}

Layout Layout::contiguous(DataType type, std::size_t length) { return vector(type, 1, length, 0); }

Layout Layout::vector(DataType type, std::size_t count, std::size_t length, std::ptrdiff_t stride) {
  const Run run{0, length, count, stride};
  return {type, {&run, 1}};
}

Layout Layout::indexed(DataType type, const std::vector<Block>& blocks) {
  std::vector<Run> runs;
  runs.reserve(blocks.size());
  for (const Block& block : blocks) runs.push_back({block.offset, block.length});
  return {type, runs};
}

Layout Layout::empty(DataType type) { return contiguous(type, 0); }

Layout Layout::resized(std::ptrdiff_t extent) const {
  Layout layout = *this;
  layout.extent_ = checked_offset(0, 1, extent);
  return layout;
}

}  // namespace fabmark
