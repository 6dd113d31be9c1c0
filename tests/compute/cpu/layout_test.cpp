#include <random>
#include <set>

#include "compute/cpu/pack.hpp"
#include "compute/layout/layouts.hpp"
#include "support/errors.hpp"
#include "util/names.hpp"

namespace fabmark {
namespace {

using namespace compute;

using ::testing::ElementsAre;
using Block = Layout::Block;
using Places = std::vector<std::ptrdiff_t>;
constexpr DataType single = DataType::fp32;

TEST(Layout, MakersGiveMpisSizesAndExtents) {
  const Layout vector = Layout::vector(single, 3, 2, -5);
  EXPECT_THAT(list_blocks(vector), ElementsAre(Block{0, 2}, Block{-5, 2}, Block{-10, 2}));
  EXPECT_EQ(vector.size(), 6);
  EXPECT_EQ(vector.extent(), 12);
  EXPECT_EQ(footprint(vector, 2), (Footprint{-10, 14}));

  const Layout leading_gap = Layout::indexed(single, {{4, 2}, {6, 1}, {99, 0}});
  EXPECT_THAT(list_blocks(leading_gap), ElementsAre(Block{4, 3}));
  EXPECT_EQ(footprint(leading_gap, 2), (Footprint{4, 10}));
  EXPECT_EQ(footprint(leading_gap.resized(10), 2), (Footprint{4, 17}));

  EXPECT_EQ(Layout::vector(single, 4, 3, 3), Layout::contiguous(single, 12));
  EXPECT_EQ(footprint(Layout::empty(single), SIZE_MAX), Footprint{});
  EXPECT_EQ(footprint(vector, 0), Footprint{});
}

TEST(Layout, CostDoesNotGrowWithRepeats) {
  constexpr std::ptrdiff_t side = 1 << 28;
  const Layout column = Layout::vector(single, side, 1, side).resized(1);
  EXPECT_EQ(column.runs().size(), 1);
  EXPECT_EQ(footprint(column, side), (Footprint{0, side * side}));
  EXPECT_EQ(footprint(Layout::indexed(single, {{0, 1}, {3, 1}}).resized(2), side).last, 2 * side + 2);
  EXPECT_FAILS(UsageError, footprint(column, side + 1), "overlap");
}

TEST(Layout, OverflowIsRefused) {
  EXPECT_FAILS(UsageError, Layout::contiguous(single, SIZE_MAX), "overflows");
  EXPECT_FAILS(UsageError, Layout::vector(single, 1UL << 32, 1UL << 32, 1L << 32), "overflows");
  EXPECT_FAILS(UsageError, Layout::vector(single, 2, 1, PTRDIFF_MIN), "overflows");
  EXPECT_FAILS(UsageError, Layout::indexed(single, {{PTRDIFF_MAX, 1}}), "overflows");
  EXPECT_FAILS(UsageError, Layout::contiguous(single, 1).resized(PTRDIFF_MIN), "overflows");
  EXPECT_FAILS(UsageError, footprint(Layout::contiguous(single, 1).resized(1L << 40), 1UL << 40),
               "overflows");
}

TEST(Layout, ReadsTheOptionsSyntax) {
  EXPECT_EQ(parse_layout("vector:4:8", single), Layout::contiguous(single, 4).resized(8));
  EXPECT_EQ(parse_layout("indexed:-3+2, 5+1", single), Layout::indexed(single, {{-3, 2}, {5, 1}}));
  EXPECT_EQ(parse_layout("indexed:2+3:16", single), Layout::indexed(single, {{2, 3}}).resized(16));
  EXPECT_EQ(parse_layout("empty", DataType::bf16), Layout::empty(DataType::bf16));

  for (const char* text : {"", "vector", "vector:1", "vector:1:2:3", "empty:1", "struct:1", "indexed"}) {
    EXPECT_FAILS(UsageError, parse_layout(text, single), "is not vector:BLOCK:STRIDE");
  }
  EXPECT_FAILS(UsageError, parse_layout("vector:-1:2", single), "block length '-1' is not a whole number");
  EXPECT_FAILS(UsageError, parse_layout("vector:4:2", single), "overlap");
  EXPECT_FAILS(UsageError, parse_layout("indexed:0+4,3+1", single), "overlap at element 3");
  EXPECT_FAILS(UsageError, parse_layout("indexed:0+1,", single), "is not OFFSET+LENGTH");
  EXPECT_FAILS(UsageError, parse_layout("indexed:99999999999999999999+1", single), "overflows");
}

/// Random runs, and the places of their elements found by counting.
struct RandomShape {
  explicit RandomShape(std::mt19937& random) {
    const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
    const int longest = between(0, 4) == 0 ? 40 : 3;
    for (int n = between(1, 3); n > 0; --n) {
      runs.push_back({between(-8, 8) * longest + between(0, 2), static_cast<std::size_t>(between(0, longest)),
                      static_cast<std::size_t>(between(0, 1) == 0 ? 1 : between(0, 5)),
                      between(-4 * longest, 4 * longest)});
    }
    extent = between(-12 * longest, 12 * longest);
    count = between(0, 9) == 0 ? between(100, 300) : between(1, 6);
  }

  Places places(std::ptrdiff_t items) const {
    Places all;
    for (std::ptrdiff_t item = 0; item < items; ++item) {
      for (const Layout::Run& run : runs) {
        for (std::size_t i = 0; i < run.count * run.length; ++i) {
          const auto block = static_cast<std::ptrdiff_t>(i / run.length);
          all.push_back(item * extent + run.offset + block * run.stride +
                        static_cast<std::ptrdiff_t>(i % run.length));
        }
      }
    }
    return all;
  }

  std::vector<Layout::Run> runs;
  std::ptrdiff_t extent;
  std::ptrdiff_t count;
};

bool has_repeats(const Places& places) {
  return std::set(places.begin(), places.end()).size() < places.size();
}

/// Packs and unpacks one random tile, and compares every byte of both sides.
void check_tile(const Layout& layout, const Places& places, Footprint touched, std::mt19937& random) {
  const std::size_t size = size_of(layout.type());
  const std::size_t first = random() % 2 == 0 ? 0 : random() % places.size();
  const std::size_t count = random() % (places.size() - first + 1);
  const std::ptrdiff_t lead = std::max<std::ptrdiff_t>(-touched.first, 0) + 1;
  std::vector<std::byte> array((lead + std::max<std::ptrdiff_t>(touched.last, 0) + 1) * size);
  for (std::size_t i = 0; i < array.size(); ++i) array[i] = static_cast<std::byte>(1 + i % 251);

  std::vector<std::byte> expected_tile(count * size + 8), expected_array(array.size());
  for (std::size_t i = 0; i < count * size; ++i) {
    const std::size_t byte = (lead + places[first + i / size]) * size + i % size;
    expected_tile[i] = expected_array[byte] = array[byte];
  }
  std::vector<std::byte> tile(expected_tile.size()), unpacked(array.size());
  const Packer packer(layout);
  packer.pack(&array[lead * size], first, count, tile.data());
  packer.unpack(expected_tile.data(), first, count, &unpacked[lead * size]);
  ASSERT_TRUE(tile == expected_tile);
  ASSERT_TRUE(unpacked == expected_array);
}

TEST(Layout, RandomShapesAgreeWithCounting) {
  std::mt19937 random(1);
  int packed = 0;
  for (int round = 0; round < 4000; ++round) {
    SCOPED_TRACE(round);
    const RandomShape shape(random);
    const DataType type = arithmetic_types[round % 6];
    if (has_repeats(shape.places(1))) {
      EXPECT_FAILS(UsageError, Layout(type, shape.runs), "entries overlap");
      continue;
    }
    const Layout layout = Layout(type, shape.runs).resized(shape.extent);
    const Places places = shape.places(shape.count);
    ASSERT_EQ(layout.size() * shape.count, places.size());
    if (has_repeats(places)) {
      EXPECT_FAILS(UsageError, footprint(layout, shape.count), "items of the layout overlap");
    } else if (!places.empty()) {
      const auto [lowest, highest] = std::minmax_element(places.begin(), places.end());
      ASSERT_EQ(footprint(layout, shape.count), (Footprint{*lowest, *highest + 1}));
      check_tile(layout, places, {*lowest, *highest + 1}, random);
      ++packed;
    }
  }
  EXPECT_GT(packed, 1000);
}

TEST(Packer, AnEmptyLayoutTouchesNothing) {
  std::byte untouched{7};
  Packer(Layout::empty(single)).unpack(nullptr, 0, 0, &untouched);
  EXPECT_EQ(untouched, std::byte{7});
}

}  // namespace
}  // namespace fabmark
