#include <algorithm>
#include <map>
#include <random>

#include "coll/algorithms/catalog.hpp"
#include "coll/backends/backend.hpp"
#include "coll/runtime/ranks.hpp"
#include "support/errors.hpp"

namespace fabmark::test {
namespace {

using namespace coll;

struct Sketch {
  std::vector<Layout::Block> blocks;
  std::ptrdiff_t extent;
};

/// Blocks in any order, with gaps before, between and after them, and perhaps before the origin.
Sketch random_sketch(std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<std::ptrdiff_t>(random() % limit); };
  Sketch sketch;
  const std::ptrdiff_t start = below(21) - 10;
  std::ptrdiff_t end = start;
  for (std::ptrdiff_t block = below(5); block > 0; --block) {
    const std::ptrdiff_t length = below(7);
    end += below(4);
    sketch.blocks.push_back({end, static_cast<std::size_t>(length)});
    end += length;
  }
  std::shuffle(sketch.blocks.begin(), sketch.blocks.end(), random);
  sketch.extent = (end - start + below(3)) * (below(5) == 0 ? -1 : 1);
  return sketch;
}

void exercise_layout(Communicator& ranks, const Sketch& sketch, DataType type, std::size_t count,
                     bool in_place, const PlanOptions& options) {
  const std::size_t origin = 16 + count * 48;
  const Array in(ranks, count % 2 == 0, type, 2 * origin + 64);
  const Array separate(ranks, count % 2 == 0, type, 2 * origin + 64);
  const Array& out = in_place ? in : separate;
  std::vector<double> expected(out.all().count, Array::untouched);
  for (std::ptrdiff_t item = 0; item < static_cast<std::ptrdiff_t>(count); ++item) {
    for (const Layout::Block& block : sketch.blocks) {
      for (std::size_t i = 0; i < block.length; ++i) {
        const std::size_t at = origin + item * sketch.extent + block.offset + i;
        set(in.all(), at, sample(ranks.rank(), at, 0));
        expected[at] = 0;
        for (int rank = 0; rank < ranks.size(); ++rank) expected[at] += sample(rank, at, 0);
      }
    }
  }
  const Layout layout = Layout::indexed(type, sketch.blocks).resized(sketch.extent);
  ranks.allreduce(in.part(origin, 0).data, out.part(origin, 0).data, count, layout, ReduceOp::sum, options)
      .run();

  std::size_t wrong = 0;
  for (std::size_t at = 0; at < expected.size(); ++at) wrong += get(out.all(), at) != expected[at] ? 1 : 0;
  EXPECT_EQ(wrong, 0) << name_of(options.backend) << " " << name_of(options.algorithm) << " of " << count;
  EXPECT_TRUE(out.guards_intact());
}

TEST(Layouts, RandomOnesReduceAsASerialLoopDoesAndLeaveGapsAlone) {
  std::mt19937 random(9);
  for (const std::string& topology : topologies()) {
    Communicator ranks = world(topology);
    for (const Algorithm algorithm : algorithms_of(coll::Collective::allreduce)) {
      for (const Backend backend : all_of_enum<Backend>()) {
        for (const std::size_t most : {3, 300}) {
          const Sketch sketch = random_sketch(random);
          const auto type = static_cast<DataType>(random() % 6);
          const std::size_t count = random() % most;
          const bool in_place = random() % 2 == 0;
          exercise_layout(ranks, sketch, type, count, in_place, {backend, algorithm, random() % 2 * 200});
        }
      }
    }
  }
}

/// Long enough that neighbours work on each other's arrays, unless one rank has other gaps.
TEST(Layouts, SharedArraysWithTheSameGapsOrWithOthers) {
  std::mt19937 random(4);
  Communicator ranks = world();
  for (const Algorithm algorithm : algorithms_of(coll::Collective::allreduce)) {
    const Sketch sketch{{{4, 5}, {-3, 2}}, random() % 2 == 0 ? 13 : -12};
    const auto type = static_cast<DataType>(random() % 6);
    exercise_layout(ranks, sketch, type, 600, random() % 2 == 0,
                    {Backend::hybrid, algorithm, random() % 2 * 5000});
  }

  const std::size_t count = 1000;
  const std::size_t stride = ranks.rank() == 0 ? 3 : 2;
  const Array data(ranks, true, DataType::fp32, count * stride);
  for (std::size_t i = 0; i < count; ++i) set(data.all(), i * stride, sample(0, i, 0));
  ranks
      .allreduce(data.all().data, data.all().data, 1,
                 Layout::vector(DataType::fp32, count, 1, static_cast<std::ptrdiff_t>(stride)))
      .run();
  std::size_t wrong = 0;
  for (std::size_t at = 0; at < count * stride; ++at) {
    const double expected = at % stride == 0 ? ranks.size() * sample(0, at / stride, 0) : Array::untouched;
    wrong += get(data.all(), at) != expected ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0);
}

TEST(Layouts, ALeadingGapInPlace) {
  Communicator ranks = world();
  for (const Backend backend : all_of_enum<Backend>())
    exercise_layout(ranks, {{{5, 2}}, 7}, DataType::fp64, 9, true, {backend});
}

TEST(Layouts, AnEmptyOneNeedsNoMemory) {
  Communicator ranks = world();
  for (const Backend backend : all_of_enum<Backend>()) {
    Plan plan = ranks.allreduce(nullptr, nullptr, 5, Layout::empty(DataType::fp32), ReduceOp::sum, {backend});
    plan.run();
    EXPECT_EQ(plan.tile(0).count, 0);
  }
}

TEST(Layouts, AMistakeOnOneRankIsAnErrorOnAll) {
  Communicator ranks = world();
  std::vector<float> data(64);
  const bool last = ranks.rank() == ranks.size() - 1;
  const Layout pair = Layout::contiguous(DataType::fp32, 2);
  EXPECT_FAILS(UsageError, ranks.allreduce(data.data(), data.data(), 4, pair.resized(last ? 1 : 2)),
               "overlap");
  EXPECT_THROW(ranks.allreduce(data.data(), data.data(), last ? std::size_t{1} << 62 : 4, pair), UsageError);
  if (ranks.size() == 1) return;
  EXPECT_FAILS(UsageError, ranks.allreduce(data.data(), data.data(), last ? 5 : 4, pair),
               "10 elements (40 bytes) here, but 8 elements");
}

}  // namespace
}  // namespace fabmark::test
