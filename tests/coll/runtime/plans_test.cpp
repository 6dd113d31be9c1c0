#include <filesystem>
#include <thread>

#include "coll/algorithms/catalog.hpp"
#include "coll/plan/internals.hpp"
#include "coll/runtime/ranks.hpp"
#include "support/errors.hpp"
#include "support/process.hpp"
#include "util/units.hpp"

// The order of a plan's calls, its errors, its resources and the progress thread.
namespace fabmark::test {
namespace {

using namespace coll;

using namespace std::chrono_literals;

/// An in-place allgather of 4 tiles, each too long for an inject.
struct Gathering {
  Gathering(Communicator& ranks, PlanOptions options)
      : memory(ranks.allocate(block * ranks.size() * sizeof(float))),
        out(memory.as<float>()),
        own(out.subspan(block * ranks.rank(), block)),
        plan(ranks.allgather(own, out,
                             {options.backend, options.algorithm, tile * sizeof(float), options.progress})) {}

  static constexpr std::size_t tile = 1280;
  static constexpr std::size_t block = 4 * tile;

  Buffer memory;
  std::span<float> out;
  std::span<float> own;
  Plan plan;
};

constexpr std::array<PlanOptions, 5> engines{{{.backend = Backend::hybrid},
                                              {.backend = Backend::fabric},
                                              {.backend = Backend::mpi},
                                              {.backend = Backend::hybrid, .progress = Progress::server},
                                              {.backend = Backend::fabric, .progress = Progress::server}}};

std::vector<std::string> progress_threads() {
  std::vector<std::string> folders;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (read_file(task.path() / "comm") == "progress-thread\n") folders.push_back(task.path());
  }
  return folders;
}

TEST(Tiles, EachArrivesBeforeTheNextIsComputed) {
  Communicator ranks = world();
  for (const PlanOptions& engine : engines) {
    Gathering g(ranks, engine);
    EXPECT_EQ(g.plan.tiles(), 4);
    std::fill(g.own.begin(), g.own.end(), -1);
    g.plan.prepare();
    for (std::size_t tile = 0; tile < g.plan.tiles(); ++tile) {
      const Plan::Tile range = g.plan.tile(tile);
      EXPECT_FALSE(g.plan.test(tile));
      const auto mark = [tile](int rank) { return static_cast<float>(rank * 10 + static_cast<int>(tile)); };
      std::fill_n(&g.own[range.first], range.count, mark(ranks.rank()));
      g.plan.commit(tile);
      if (tile % 2 == 0) g.plan.wait(tile);
      while (!g.plan.test(tile)) std::this_thread::yield();
      for (int rank = 0; rank < ranks.size(); ++rank) {
        EXPECT_EQ(g.out[rank * Gathering::block + range.first + range.count - 1], mark(rank));
      }
    }
    g.plan.wait();
  }
}

TEST(Tiles, PrepareMovesNoPayload) {
  Communicator ranks = world();
  for (const PlanOptions& engine : engines) {
    Gathering g(ranks, engine);
    std::fill(g.own.begin(), g.own.end(), 1);
    g.plan.prepare();
    MPI_Barrier(MPI_COMM_WORLD);
    for (int poll = 0; poll < 100; ++poll) g.plan.test(0);
    EXPECT_EQ(std::count(g.out.begin(), g.out.end(), 1), Gathering::block);
    MPI_Barrier(MPI_COMM_WORLD);
    for (std::size_t tile = 0; tile < 4; ++tile) g.plan.commit(tile);
    g.plan.wait();
    EXPECT_EQ(std::count(g.out.begin(), g.out.end(), 1), g.out.size());
  }
}

TEST(Tiles, NoneReachesARankThatHasNotPrepared) {
  Communicator ranks = world();
  for (const PlanOptions& engine : engines) {
    Gathering g(ranks, engine);
    std::fill(g.own.begin(), g.own.end(), 1);
    const auto start = [&g] {
      g.plan.prepare();
      for (std::size_t tile = 0; tile < 4; ++tile) g.plan.commit(tile);
      for (int poll = 0; poll < 100; ++poll) g.plan.test(0);
    };
    if (ranks.rank() != 0) start();
    MPI_Barrier(MPI_COMM_WORLD);
    if (ranks.rank() == 0) {
      EXPECT_EQ(std::count(g.out.begin(), g.out.end(), 1), Gathering::block);
      start();
    }
    g.plan.wait();
    EXPECT_EQ(std::count(g.out.begin(), g.out.end(), 1), g.out.size());
  }
}

TEST(Misuse, IsAnErrorThatChangesNothing) {
  Communicator ranks = world();
  for (const PlanOptions& engine : engines) {
    Gathering g(ranks, engine);
    Plan other = ranks.barrier();
    EXPECT_FAILS(UsageError, g.plan.commit(0), "prepare()");
    EXPECT_FAILS(UsageError, g.plan.wait(), "prepare()");
    g.plan.prepare();
    EXPECT_FAILS(UsageError, g.plan.prepare(), "under way");
    EXPECT_FAILS(UsageError, other.run(), "under way");
    EXPECT_FAILS(UsageError, ranks.barrier(), "under way");
    EXPECT_FAILS(UsageError, g.plan.wait(0), "tile 0 is not committed");
    EXPECT_FAILS(UsageError, g.plan.commit(4), "no tile 4");
    for (const std::size_t tile : {0, 2, 3}) g.plan.commit(tile);
    EXPECT_FAILS(UsageError, g.plan.commit(2), "twice");
    EXPECT_FAILS(UsageError, g.plan.wait(), "tile 1 is not committed");
    g.plan.commit(1);
    g.plan.wait();
    other.run();
  }
}

TEST(Misuse, OfBuffersIsNamed) {
  Communicator ranks = world();
  std::vector<float> a(8);
  std::vector<float> wide(8 * static_cast<std::size_t>(ranks.size()) + 1);
  std::vector<double> doubles(8);
  EXPECT_FAILS(UsageError, ranks.allgather(a, wide), fmt::format("`out` has {} elements", wide.size()));
  EXPECT_FAILS(UsageError, ranks.allreduce(a, doubles), "`in` is fp32, but `out` is fp64");
  EXPECT_FAILS(UsageError, ranks.allreduce(std::span(a).first(4), std::span(a).subspan(1, 4)), "overlaps");
  EXPECT_FAILS(UsageError, ranks.allreduce({nullptr, 8, DataType::fp32}, a), "null");
  EXPECT_FAILS(UsageError, ranks.broadcast(a, ranks.size()), "root");
  EXPECT_FAILS(UsageError,
               ranks.alltoall({nullptr, 0, DataType::fp32}, {nullptr, 0, DataType::fp32},
                              {.algorithm = Algorithm::ring}),
               "mesh");
  EXPECT_FAILS(UsageError, world("99,1"), "has 100 ranks");
}

TEST(Agreement, EveryRankLearnsBothValues) {
  if (world_size() == 1) GTEST_SKIP() << "one rank always agrees";
  Communicator ranks = world();
  const bool odd_one = ranks.rank() == ranks.size() - 1;
  std::vector<std::int32_t> data(9);
  const Output sized{data.data(), odd_one ? std::size_t{9} : 8, DataType::int32};
  EXPECT_FAILS(UsageError, ranks.allreduce(sized, sized),
               "9 elements (36 bytes) here, but 8 elements (32 bytes) on rank 0");
  const Output typed{data.data(), 8, odd_one ? DataType::fp32 : DataType::int32};
  EXPECT_FAILS(UsageError, ranks.allreduce(typed, typed), "fp32 here, but int32 on rank 0");
  EXPECT_FAILS(UsageError, ranks.allreduce(data, data, ReduceOp::sum, {.tile_bytes = odd_one ? 4U : 8U}),
               "tile");
  EXPECT_FAILS(UsageError, odd_one ? ranks.barrier() : ranks.broadcast(data, 0),
               "barrier here, but broadcast");
  ranks.allreduce(data, data).run();
}

TEST(Silence, EndsInAnErrorThatNamesTheRank) {
  if (world_size() != 2) GTEST_SKIP() << "written for two ranks";
  for (const PlanOptions& engine : engines) {
    if (engine.backend == Backend::mpi) continue;
    Communicator ranks = world();
    Gathering g(ranks, engine);
    detail::Internals::context(ranks).bootstrap().set_timeout(100ms);
    if (ranks.rank() == 0) {
      EXPECT_FAILS(FabricError, g.plan.run(), "for rank 1 on");
      EXPECT_FAILS(FabricError, g.plan.run(), "unusable");
    } else {
      g.plan.prepare();
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

TEST(Resources, ARunAllocatesNothing) {
  for (const std::string& topology : topologies()) {
    Communicator ranks = world(topology);
    for (const PlanOptions& engine : engines) {
      Gathering g(ranks, engine);
      std::vector<float> x(Gathering::block);
      Plan adding = ranks.allgather_add(x, x, g.out, Order::add_first, engine);
      g.plan.run();
      const std::uint64_t before = allocations();
      for (int run = 0; run < 20; ++run) {
        adding.run();
        g.plan.prepare();
        for (std::size_t tile = 0; tile < 4; ++tile) g.plan.commit(tile);
        g.plan.wait();
      }
      EXPECT_EQ(allocations(), before);
    }
  }
}

TEST(Resources, ScratchFollowsTheTileAndNotTheMessage) {
  Communicator ranks = world();
  const auto scratch = [&](std::size_t count, const PlanOptions& options) {
    std::vector<float> data(count);
    const Plan plan =
        detail::Internals::make_plan(ranks, {.collective = coll::Collective::allreduce,
                                             .options = options,
                                             .output = data,
                                             .input = data,
                                             .choices = {.private_path = coll::PrivatePath::bounce}});
    return detail::Internals::backend(plan).scratch_bytes();
  };
  for (const Algorithm algorithm : algorithms_of(coll::Collective::allreduce)) {
    for (const Backend backend : {Backend::hybrid, Backend::fabric}) {
      const PlanOptions options{backend, algorithm, 16 * KiB};
      const std::size_t for_a_short_one = scratch(16 * KiB, options);
      EXPECT_EQ(scratch(MiB, options), for_a_short_one);
      EXPECT_LE(for_a_short_one, 512 * KiB);
    }
  }
}

TEST(ProgressThread, StartsOnFirstUseIsSharedSleepsAndEndsWithItsCommunicator) {
  {
    Communicator ranks = world();
    Gathering first(ranks, {.progress = Progress::server});
    Gathering second(ranks, {.backend = Backend::fabric, .progress = Progress::server});
    EXPECT_THAT(progress_threads(), ::testing::IsEmpty());
    first.plan.run();
    const std::vector<std::string> threads = progress_threads();
    second.plan.run();
    ASSERT_EQ(threads.size(), 1);
    EXPECT_EQ(progress_threads(), threads);

    // A thread that sleeps for good is neither running nor woken.
    EXPECT_TRUE(eventually([&] {
      const std::string before = read_file(threads[0] + "/status");
      std::this_thread::sleep_for(20ms);
      const std::string switches = before.substr(before.find("voluntary_ctxt_switches"));
      return before.find("S (sleeping)") != std::string::npos &&
             read_file(threads[0] + "/status").ends_with(switches);
    }));
    if (const auto core = detail::Internals::context(ranks).placement().spare_core) {
      EXPECT_THAT(read_file(threads[0] + "/status"),
                  ::testing::HasSubstr(fmt::format("Cpus_allowed_list:\t{}\n", *core)));
    }
    first.plan.run();
  }
  EXPECT_TRUE(eventually([] { return progress_threads().empty(); }));
}

}  // namespace
}  // namespace fabmark::test
