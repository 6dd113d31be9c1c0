#include <random>

#include "coll/plan/internals.hpp"
#include "coll/runtime/ranks.hpp"
#include "coll/tuning/tuning.hpp"
#include "support/errors.hpp"

// What a training loop needs: several runs in flight, plans that move to other buffers, and cheap plans.
namespace fabmark::test {
namespace {

using detail::Internals;

void fill_with_samples(Output elements, int rank, int run) {
  for (std::size_t i = 0; i < elements.count; ++i) set(elements, i, sample(rank, i, run));
}

bool holds_sums(Output elements, int ranks, int run) {
  for (std::size_t i = 0; i < elements.count; ++i) {
    double sum = 0;
    for (int rank = 0; rank < ranks; ++rank) sum += sample(rank, i, run);
    if (get(elements, i) != sum) return false;
  }
  return true;
}

TEST(Started, PlansOfEveryKindAreWaitedForInAnyOrderAndAllocateNothing) {
  for (const std::string& topology : topologies()) {
    Communicator ranks = world(topology);
    std::mt19937 common(1);
    std::mt19937 own(ranks.rank());
    std::vector<Array> arrays;
    std::vector<Plan> plans;
    for (int i = 0; i < 12; ++i) {
      const Output data =
          arrays.emplace_back(ranks, common() % 2 == 0, DataType::fp32, 1 + common() % 1500).all();
      plans.push_back(ranks.allreduce(data, data, ReduceOp::sum,
                                      {.backend = all_of_enum<Backend>().at(common() % 3),
                                       .tile_bytes = 2048,
                                       .progress = common() % 4 == 0 ? Progress::caller : Progress::server}));
    }
    std::vector<int> order{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    std::uint64_t before = 0;
    for (int round = 0; round < 4; ++round) {
      if (round == 1) before = allocations();
      for (int i = 0; i < 12; ++i) {
        fill_with_samples(arrays[i].all(), ranks.rank(), round + i);
        plans[i].start();
      }
      std::ranges::shuffle(order, own);
      for (const int i : order) {
        while (own() % 2 == 0 && !plans[i].test(plans[i].tiles() - 1)) sched_yield();
        plans[i].wait();
        EXPECT_TRUE(holds_sums(arrays[i].all(), ranks.size(), round + i));
      }
    }
    EXPECT_TRUE(allocations() == before || has_strict_provider())
        << "only that provider allocates as it works";
  }
}

/// If start() waited for the other ranks, or the runs for their caller, rank 0 would never reach its message.
TEST(Started, RunsFinishOnTheProgressThreadWhileTheCallerIsElsewhere) {
  if (world_size() != 2) GTEST_SKIP() << "written for two ranks";
  Communicator ranks = world();
  std::vector<std::vector<float>> data(3, std::vector<float>(5000, 1));
  std::vector<Plan> plans;
  plans.reserve(data.size());
  for (std::vector<float>& each : data)
    plans.push_back(ranks.allreduce(each, each, ReduceOp::sum, {.progress = Progress::server}));
  const auto meet = [] { MPI_Barrier(MPI_COMM_WORLD); };
  if (ranks.rank() == 1) meet();
  for (Plan& plan : plans) plan.start();
  if (ranks.rank() == 0) meet(), meet();
  for (Plan& plan : plans) plan.wait();
  if (ranks.rank() == 1) meet();
  EXPECT_THAT(data, ::testing::Each(::testing::Each(2)));
}

TEST(Started, RunsComeBeforeALaterRunOrPlanAndMisuseIsNamed) {
  Communicator ranks = world();
  std::vector<float> data(600, 1);
  Plan first = ranks.allreduce(data, data);
  Plan second = ranks.allreduce(data, data);
  first.start();
  EXPECT_FAILS(UsageError, first.start(), "under way");
  EXPECT_FAILS(UsageError, first.commit(0), "twice");
  EXPECT_FAILS(UsageError, first.rebind(data, data), "under way");
  second.run();
  first.wait();
  first.start();
  Plan barrier = ranks.barrier();
  first.wait();
  EXPECT_THAT(data, ::testing::Each(ranks.size() * ranks.size() * ranks.size()));

  barrier.prepare();
  EXPECT_FAILS(UsageError, first.start(), "under way");
  barrier.commit(0);
  barrier.wait();
}

TEST(Started, DestroyingOneInMidRunFailsTheOthers) {
  Communicator ranks = world();
  std::optional<Plan> first = ranks.barrier({.progress = Progress::server});
  Plan second = ranks.barrier({.progress = Progress::server});
  first->start();
  second.start();
  first.reset();
  EXPECT_FAILS(FabricError, second.wait(), "unusable");
}

/// Each rank moves when it likes, to memory that is allocated only after the plan, and frees what it leaves.
TEST(Rebinding, NeedsNoOtherRankInAnyWayOfMovingData) {
  using namespace coll;
  for (const std::string& topology : topologies()) {
    Communicator ranks = world(topology);
    std::mt19937 own(ranks.rank());
    for (const Choices& way : {Choices{.direction = Direction::push},
                               {.direction = Direction::pull},
                               {.private_path = PrivatePath::bounce},
                               {.private_path = PrivatePath::single_copy}}) {
      const auto allocate = [&] {
        return std::make_unique<Array>(ranks, way.direction.has_value(), DataType::fp32, 1200);
      };
      std::array buffers{allocate(), allocate()};
      Plan plan = Internals::make_plan(
          ranks, {.collective = Collective::allreduce,
                  .output = buffers[1]->all(),
                  .input = buffers[0]->all(),
                  .choices = way.or_else({.stores = Stores::ordinary, .tile_bytes = 2048})});
      for (int run = 0; run < 8; ++run) {
        if (own() % 3 != 0) {
          buffers.at(own() % 2) = allocate();
          plan.rebind(buffers[0]->all(), buffers[1]->all());
        }
        fill_with_samples(buffers[0]->all(), ranks.rank(), run);
        plan.run();
        EXPECT_TRUE(holds_sums(buffers[1]->all(), ranks.size(), run)) << topology << " in run " << run;
      }
    }
  }
}

TEST(Rebinding, MovesALayoutToo) {
  Communicator ranks = world();
  for (const bool shared : {true, false}) {
    const Array first(ranks, shared, DataType::fp32, 2000);
    Array second(ranks, shared, DataType::fp32, 2000);
    Plan plan =
        ranks.allreduce(first.all().data, first.all().data, 1, Layout::vector(DataType::fp32, 1000, 1, 2));
    second.fill(1);
    plan.rebind(second.part(0, 1), second.part(0, 1));
    plan.run();
    EXPECT_EQ(get(second.all(), 1998), ranks.size());
    EXPECT_EQ(get(second.all(), 1997), 1);
    EXPECT_EQ(get(first.all(), 1998), Array::untouched);
  }
}

TEST(Rebinding, ToBuffersThatDoNotSuitIsAnErrorThatChangesNothing) {
  Communicator ranks = world();
  const Array in(ranks, true, DataType::fp32, 8);
  const Array out(ranks, true, DataType::fp32, 8);
  const Array doubles(ranks, true, DataType::fp64, 8);
  std::vector<float> ordinary(8);
  Plan plan = ranks.allreduce(in.all(), out.all());
  EXPECT_FAILS(UsageError, plan.rebind(in.part(0, 7), out.all()),
               "`in` has 7 elements of fp32, but the plan was made for 8");
  EXPECT_FAILS(UsageError, plan.rebind(in.all(), doubles.all()), "`out` has 8 elements of fp64");
  EXPECT_FAILS(UsageError, plan.rebind(in.all(), in.all()), "made out of place");
  EXPECT_FAILS(UsageError, plan.rebind(ordinary, out.all()), "Communicator::allocate");
  EXPECT_FAILS(UsageError, plan.rebind({nullptr, 8, DataType::fp32}, out.all()), "null");
  fill_with_samples(in.all(), ranks.rank(), 0);
  plan.run();
  EXPECT_TRUE(holds_sums(out.all(), ranks.size(), 0));
}

TEST(Buffers, AreUsedInPlaceOnEveryCommunicatorEvenAfterTheirOwnHasGone) {
  if (world_size() == 1) GTEST_SKIP() << "needs a neighbour";
  const Buffer memory = world().allocate(20000);
  Communicator ranks = world();
  std::ranges::fill(memory.as<float>(), 1);
  Plan plan = ranks.allreduce(memory.as<float>(), memory.as<float>());
  plan.run();
  EXPECT_TRUE(Internals::decision(plan).choices.direction.has_value());
  EXPECT_EQ(memory.as<float>().back(), ranks.size());
}

/// A root that has sent all it has goes on to other plans, which must not take the scratch that it has left.
TEST(Planning, LeavesADestroyedPlansScratchToANeighbourThatIsLate) {
  if (world_size() != 2) GTEST_SKIP() << "written for two ranks";
  Communicator ranks = world();
  Communicator alone(MPI_COMM_SELF);
  std::vector<float> data(16, ranks.rank() == 0 ? 5 : 0);
  std::optional<Plan> plan = ranks.broadcast(data, 0);
  if (ranks.rank() == 0) {
    plan->run();
    plan.reset();
    std::vector<Plan> others;
    for (std::size_t i = 0; i <= coll::most_spare_blocks; ++i) others.push_back(alone.barrier());
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (ranks.rank() == 1) plan->run();
  EXPECT_THAT(data, ::testing::Each(5));
}

TEST(Counts, ThatAreWrongAreNamedOnEveryRank) {
  Communicator ranks = world();
  const auto p = static_cast<std::size_t>(ranks.size());
  std::vector<float> in(2 * p);
  std::vector<float> out(2 * p);
  const std::vector<std::size_t> twos(p, 2);
  EXPECT_FAILS(UsageError, ranks.allgatherv(in, out, std::vector<std::size_t>(p + 1)), "counts for");
  EXPECT_FAILS(UsageError, ranks.scatterv(in, std::span(out).first(1), twos, 0), "with these counts needs 2");
  EXPECT_FAILS(UsageError, ranks.alltoallv(in, in, twos, twos), "cannot run in place");
  EXPECT_FAILS(UsageError, ranks.alltoallv(in, out, twos, twos, {.algorithm = Algorithm::bruck}),
               "with uneven counts has no algorithm");
  if (p == 1) return;
  std::vector<std::size_t> other = twos;
  if (ranks.rank() == 1) other[0] = 1, other[1] = 3;
  EXPECT_FAILS(UsageError, ranks.alltoallv(in, out, twos, other),
               "rank 0 sends 2 elements to rank 1, which expects 1");
  EXPECT_FAILS(UsageError, ranks.allgatherv(std::span(in).first(other[ranks.rank()]), out, other),
               "counts 1,3");
  EXPECT_FAILS(UsageError, ranks.allreduce(in, ranks.rank() == 1 ? in : out), "in place on rank 1");
}

}  // namespace
}  // namespace fabmark::test
