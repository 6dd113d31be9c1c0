#include <sys/uio.h>

#include <cstring>
#include <random>

#include "coll/choosing.hpp"
#include "coll/internals.hpp"
#include "coll/runtime/ranks.hpp"
#include "coll/validation.hpp"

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

const Choices& choices_of(const Plan& plan) { return Internals::backend(plan).description().choices; }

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
    const Problem problem = validate(request, context);
    runs = 0;
    request.choices = choices_for(ranks, request, problem, [&](const Plan& plan, Duration) {
      ++runs;
      const Choices& is = choices_of(plan);
      const int matches = (is.direction == favoured.direction) + (is.stores == favoured.stores) +
                          (is.private_path == favoured.private_path) + (is.tile_bytes == favoured.tile_bytes);
      return ranks.rank() + 1 == ranks.size() ? 100us - matches * 5us : matches * 1us;
    });
    EXPECT_EQ(get(out.all(), 0), Array::untouched);
    EXPECT_EQ(get(x.all(), 0), Array::untouched);
    if (context.oversubscribed()) return choices_of(Internals::make_plan(ranks, request, problem));
    return choices_of(ranks.allgather_add(x.all(), x.all(), out.all(), Order::add_first, options));
  }

  Communicator ranks = world();
  Context& context = Internals::context(ranks);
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
  if (context.single_copy().refusal().empty())
    ways.push_back({{}, Stores::ordinary, PrivatePath::single_copy, 16 * KiB});
  for (const Choices& favoured : ways) {
    context.measured_choices().clear();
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
  context.fixed_choices() = {.stores = Stores::ordinary};
  EXPECT_EQ(chosen(true, favoured), (Choices{Direction::pull, Stores::ordinary, {}, 16 * KiB}));
}

TEST_F(Choosing, DoesWithoutASingleCopyThatOneRankIsRefusedAndSaysSo) {
  tracing_is_forbidden = ranks.rank() == 1;
  EXPECT_EQ(chosen(false, {.private_path = PrivatePath::single_copy}).private_path, PrivatePath::bounce);

  context.fixed_choices() = {.private_path = PrivatePath::single_copy};
  std::vector<float> data(5000, 1);
  Plan plan = ranks.allreduce(data, data);
  plan.run();
  EXPECT_THAT(data, ::testing::Each(ranks.size()));
  EXPECT_EQ(choices_of(plan).private_path, PrivatePath::bounce);
  EXPECT_THAT(Internals::backend(plan).description().note,
              ::testing::ContainsRegex("refused.*not permitted"));
  tracing_is_forbidden = false;
}

/// The times favour the shortest tile, which on three ranks would add an element's terms in another order.
TEST_F(Choosing, NeverChangesTheBitsOfAnInexactSum) {
  const std::size_t count = 40001;
  for (const bool shared : {true, false}) {
    const Array in(ranks, shared, DataType::fp16, count);
    const Array out(ranks, shared, DataType::fp16, count);
    std::mt19937 random(ranks.rank());
    for (std::size_t i = 0; i < count; ++i) set(in.all(), i, std::normal_distribution<>(0, 100)(random));
    Request request{Collective::allreduce, {}, out.all(), in.all()};
    const Problem problem = validate(request, context);
    const auto bits_with = [&](const Choices& choices) {
      request.choices = choices;
      std::memset(out.all().data, 0, 2 * count);
      Internals::make_plan(ranks, request, problem).run();
      return std::string(static_cast<const char*>(out.all().data), 2 * count);
    };
    const std::string usual = bits_with({});
    for (const Stores stores : all_of_enum<Stores>()) {
      for (const Choices& way : {Choices{Direction::push, stores, PrivatePath::bounce},
                                 {Direction::pull, stores, PrivatePath::single_copy}}) {
        request.choices = way;
        const auto by_tile = [](const Plan& plan, Duration) { return Duration(choices_of(plan).tile_bytes); };
        EXPECT_TRUE(bits_with(choices_for(ranks, request, problem, by_tile)) == usual);
      }
    }
  }
}

}  // namespace
}  // namespace fabmark::test
