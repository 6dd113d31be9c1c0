#include <sys/uio.h>

#include <cstring>
#include <random>

#include "coll/plan/internals.hpp"
#include "coll/runtime/ranks.hpp"
#include "support/files.hpp"

namespace {
bool tracing_is_forbidden = false;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" decltype(process_vm_readv) __real_process_vm_readv;
extern "C" ssize_t __wrap_process_vm_readv(pid_t process, const iovec* local, unsigned long locals,
                                           const iovec* remote, unsigned long remotes, unsigned long flags) {
  if (!tracing_is_forbidden) return __real_process_vm_readv(process, local, locals, remote, remotes, flags);
  errno = EPERM;
  return -1;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace fabmark::test {
namespace {

using namespace coll;
using namespace std::chrono_literals;
using detail::Internals;

/// How a plan moves its data, without its algorithm.
Choices choices_of(const Plan& plan) {
  Choices choices = Internals::decision(plan).choices;
  choices.algorithm = Algorithm::automatic;
  return choices;
}

/// An all-gather-add whose choices are measured with made-up times.
class Choosing : public ::testing::Test {
 protected:
  void SetUp() override {
    if (world_size() < 2 || world_size() > 3) GTEST_SKIP() << "two and three ranks are enough";
  }

  /// What a plan runs if `favoured` is the fastest. The last rank alone sees that, and the others the
  /// opposite.
  Choices chosen(bool shared, const Choices& favoured, const PlanOptions& options = {},
                 std::size_t count = 16 * KiB) {
    const Array x(ranks, shared, DataType::fp32, count);
    const Array out(ranks, shared, DataType::fp32, count * ranks.size());
    Request request{Collective::add_first, options, out.all(), x.all(), ReduceOp::sum, x.all()};
    request.choices = given;
    runs = 0;
    Internals::context(ranks).selector.time_filter = [this, favoured](const Choices& is, Duration) {
      ++runs;
      const int matches = (is.direction == favoured.direction) + (is.stores == favoured.stores) +
                          (is.private_path == favoured.private_path) + (is.tile_bytes == favoured.tile_bytes);
      return ranks.rank() + 1 == ranks.size() ? 100us - matches * 5us : matches * 1us;
    };
    const Plan plan = Internals::make_plan(ranks, request);
    EXPECT_EQ(get(out.all(), 0), Array::untouched);
    EXPECT_EQ(get(x.all(), 0), Array::untouched);
    decision = Internals::decision(plan);
    return choices_of(plan);
  }

  Communicator ranks = world();
  Choices given;      ///< for the requests of chosen()
  Decision decision;  ///< of its last plan
  int runs = 0;
};

TEST_F(Choosing, FollowsTheSlowestRanksTimes) {
  std::vector<Choices> ways;
  for (const Stores stores : all_of_enum<Stores>()) {
    ways.push_back({Direction::push, stores, {}, 64 * KiB});
    for (const std::size_t tile : {16 * KiB, 64 * KiB}) {
      if (stores != Stores::mixed) ways.push_back({Direction::pull, stores, {}, tile});
      ways.push_back({{}, stores, PrivatePath::bounce, tile});
    }
  }
  if (Internals::context(ranks).single_copy().refusal().empty())
    ways.push_back({{}, Stores::ordinary, PrivatePath::single_copy, 16 * KiB});
  for (const Choices& favoured : ways) {
    ranks = world();
    EXPECT_EQ(chosen(favoured.direction.has_value(), favoured), favoured);
    EXPECT_GT(runs, 0);
  }
}

TEST_F(Choosing, MeasuresOnceForEachClassOfSizeAndKindOfMemory) {
  EXPECT_EQ(chosen(true, {Direction::pull}).direction, Direction::pull);
  EXPECT_EQ(chosen(true, {Direction::push}, {}, 17 * KiB).direction, Direction::pull);
  EXPECT_EQ(runs, 0);
  EXPECT_EQ(chosen(true, {Direction::push}, {}, 4 * KiB).direction, Direction::push);
  chosen(false, {});
  EXPECT_GT(runs, 0);
}

TEST_F(Choosing, LeavesWhatIsFixed) {
  const Choices favoured{Direction::pull, Stores::streaming, {}, 16 * KiB};
  EXPECT_EQ(chosen(true, favoured, {.tile_bytes = 32 * KiB}),
            (Choices{Direction::pull, Stores::streaming, {}, 32 * KiB}));
  given = {.stores = Stores::ordinary};
  EXPECT_EQ(chosen(true, favoured), (Choices{Direction::pull, Stores::ordinary, {}, 16 * KiB}));
}

TEST_F(Choosing, TakesTheCallerThenTheTableThenAMeasurementThenARuleAndSaysWhich) {
  using enum Source;
  const Choices favoured{Direction::pull, Stores::ordinary, {}, 16 * KiB};
  const TempDir folder;
  write_file(folder / "table",
             "add-first 64k-128k stores=streaming tile=8k\nadd-first 128k-inf algorithm=ring\ntopology any");
  setenv("FABMARK_TUNING", (folder / "table").c_str(), 1);

  EXPECT_EQ(chosen(true, favoured, {.tile_bytes = 32 * KiB}),
            (Choices{Direction::pull, Stores::streaming, {}, 32 * KiB}));
  EXPECT_EQ(decision.sources,
            (Sources{.direction = measurement, .stores = table, .tile = caller, .algorithm = rule}));
  EXPECT_EQ(decision.table_line, 1);
  unsetenv("FABMARK_TUNING");

  EXPECT_EQ(chosen(true, favoured).tile_bytes, 8 * KiB);
  EXPECT_EQ(decision.sources.tile, table);

  chosen(true, favoured, {}, 32 * KiB);
  EXPECT_EQ(decision.choices.algorithm, Algorithm::ring);
  EXPECT_EQ(decision.sources.algorithm, table);

  // A rule that the caller overrides entirely is not named.
  chosen(true, favoured, {.algorithm = Algorithm::mesh}, 32 * KiB);
  EXPECT_EQ(decision.choices.algorithm, Algorithm::mesh);
  EXPECT_EQ(decision.sources.algorithm, caller);
  EXPECT_EQ(decision.table_line, 0);

  // Blocks of 1 KiB are never measured, and `fabric` ignores the table.
  EXPECT_EQ(chosen(true, favoured, {}, 256), (Choices{{}, Stores::ordinary, PrivatePath::bounce, KiB}));
  EXPECT_EQ(decision.sources,
            (Sources{.stores = rule, .private_path = rule, .tile = rule, .algorithm = rule}));
  chosen(true, favoured, {Backend::fabric});
  EXPECT_EQ(decision.sources, (Sources{.stores = rule, .tile = rule, .algorithm = rule}));
  EXPECT_EQ(runs, 0);
}

TEST_F(Choosing, SaysWhatRunsWhereAChoiceCannot) {
  const Array data(ranks, true, DataType::fp32, 4 * KiB);
  const Choices impossible{Direction::push, Stores::mixed, PrivatePath::single_copy, 4 * KiB};
  const Plan plan = Internals::make_plan(
      ranks, {.collective = Collective::broadcast, .output = data.all(), .choices = impossible});
  EXPECT_EQ(choices_of(plan), (Choices{Direction::pull, Stores::ordinary, {}, 4 * KiB}));
  using enum Source;
  EXPECT_EQ(Internals::decision(plan).sources,
            (Sources{.direction = forced, .stores = forced, .tile = caller, .algorithm = rule}));
}

TEST_F(Choosing, DoesWithoutASingleCopyThatOneRankIsRefusedAndSaysSo) {
  tracing_is_forbidden = ranks.rank() == 1;
  EXPECT_EQ(chosen(false, {.private_path = PrivatePath::single_copy}).private_path, PrivatePath::bounce);

  std::vector<float> data(5000, 1);
  Plan plan = Internals::make_plan(ranks, {.collective = Collective::allreduce,
                                           .output = data,
                                           .input = data,
                                           .choices = {.private_path = PrivatePath::single_copy}});
  plan.run();
  EXPECT_THAT(data, ::testing::Each(ranks.size()));
  EXPECT_EQ(choices_of(plan).private_path, PrivatePath::bounce);
  EXPECT_THAT(Internals::decision(plan).fallback, ::testing::ContainsRegex("refused.*not permitted"));
  EXPECT_EQ(Internals::decision(plan).sources.private_path, Source::forced);
  tracing_is_forbidden = false;
}

/// The times favour the shortest tile, which on three ranks would add an element's terms in another order.
TEST_F(Choosing, NeverChangesTheBitsOfAnInexactSum) {
  const std::size_t count = 40001;
  Internals::context(ranks).selector.time_filter = [](const Choices& is, Duration) {
    return Duration(is.tile_bytes);
  };
  for (const bool shared : {true, false}) {
    const Array in(ranks, shared, DataType::fp16, count);
    const Array out(ranks, shared, DataType::fp16, count);
    std::mt19937 random(ranks.rank());
    for (std::size_t i = 0; i < count; ++i) set(in.all(), i, std::normal_distribution<>(0, 100)(random));
    Request request{Collective::allreduce, {}, out.all(), in.all()};
    const auto bits_with = [&](const Choices& choices) {
      request.choices = choices;
      std::memset(out.all().data, 0, 2 * count);
      Internals::make_plan(ranks, request).run();
      return std::string(static_cast<const char*>(out.all().data), 2 * count);
    };
    // Nothing is measured where nothing is open, and the rule's tile holds the whole block too.
    const std::string usual = bits_with({Direction::push, Stores::ordinary, PrivatePath::bounce, 2 * count});
    for (const Stores stores : all_of_enum<Stores>()) {
      for (const Choices& way : {Choices{Direction::push, stores, PrivatePath::bounce},
                                 {Direction::pull, stores, PrivatePath::single_copy}}) {
        EXPECT_TRUE(bits_with(way) == usual);
      }
    }
  }
}

}  // namespace
}  // namespace fabmark::test
