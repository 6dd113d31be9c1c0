#include <rdma/fi_domain.h>

#include <atomic>
#include <thread>

#include "coll/plan/internals.hpp"
#include "coll/runtime/ranks.hpp"

// Plans that are destroyed while MPI or the progress thread is still at work.
namespace fabmark::test {
namespace {

using namespace std::chrono_literals;

/// Counts polls of a completion queue during which a region of its domain is being closed. It patches the
/// strict provider's tables of calls, which are writable.
namespace domain_watch {

bool wanted = false;
std::atomic<bool> closing = false;
std::atomic<int> closed = 0;
std::atomic<int> overlaps = 0;

/// Makes `entry` call `Replacement` with the call that it held as the first argument.
template <auto Replacement, class Result, class... Arguments>
void intercept(Result (*&entry)(Arguments...)) {
  static Result (*real)(Arguments...) = nullptr;
  const auto patched = +[](Arguments... arguments) -> Result { return Replacement(real, arguments...); };
  if (entry != patched) real = std::exchange(entry, patched);
}

constexpr auto close_region = [](auto real, fid* region) {
  closing = true;
  std::this_thread::sleep_for(10ms);
  closing = false;
  ++closed;
  return real(region);
};

constexpr auto read_queue = [](auto real, auto... arguments) {
  if (closing) ++overlaps;
  return real(arguments...);
};

constexpr auto open_region = [](auto real, fid* domain, const void* begin, std::size_t size,
                                std::uint64_t access, std::uint64_t offset, std::uint64_t key,
                                std::uint64_t flags, fid_mr** out, void* context) {
  const int code = real(domain, begin, size, access, offset, key, flags, out, context);
  if (code == 0) intercept<close_region>((*out)->fid.ops->close);
  return code;
};

constexpr auto open_queue = [](auto real, fid_domain* domain, fi_cq_attr* attributes, fid_cq** out,
                               void* context) {
  const int code = real(domain, attributes, out, context);
  if (code == 0) intercept<read_queue>((*out)->ops->read);
  return code;
};

constexpr auto open_domain = [](auto real, fid_fabric* fabric, fi_info* info, fid_domain** out,
                                void* context) {
  const int code = real(fabric, info, out, context);
  if (code == 0) intercept<open_queue>((*out)->ops->cq_open);
  if (code == 0) intercept<open_region>((*out)->mr->reg);
  return code;
};

}  // namespace domain_watch

TEST(Lifetimes, RegionsAreNotClosedWhileTheProgressThreadIsInTheDomain) {
  if (world_size() == 1 || !has_strict_provider())
    GTEST_SKIP() << "needs messages, and a provider that registers memory";
  domain_watch::wanted = true;
  Communicator ranks = world();
  std::vector<float> data(4096);
  Plan running =
      ranks.allreduce(data, data, ReduceOp::sum, {.backend = Backend::fabric, .progress = Progress::server});
  std::optional<Plan> idle = ranks.allreduce(data, data, ReduceOp::sum, {.backend = Backend::fabric});
  domain_watch::wanted = false;

  running.prepare();
  idle.reset();
  EXPECT_GT(domain_watch::closed, 0);
  EXPECT_EQ(domain_watch::overlaps, 0);
  running.commit(0);
  running.wait();
}

/// A tiled gather-first with a cast, whose blocks MPI gathers in a buffer of the plan's own.
struct TiledOnMpi {
  static constexpr std::size_t block = 8192;

  explicit TiledOnMpi(Communicator& ranks)
      : x1(ranks.allocate(block * sizeof(float))),
        x2(block * ranks.size()),
        out(block * ranks.size()),
        plan(ranks.allgather_add(x1.as<float>(), x2, out, Order::gather_first,
                                 {.backend = Backend::mpi, .tile_bytes = block})) {
    std::ranges::fill(x1.as<float>(), 1);
  }

  void start() {
    plan.prepare();
    for (std::size_t tile = 0; tile < plan.tiles(); ++tile) plan.commit(tile);
  }

  Buffer x1;
  std::vector<float> x2;
  std::vector<double> out;
  Plan plan;
};

TEST(Lifetimes, AnMpiPlanThatIsDestroyedInMidRunWaitsForTheTilesThatItStarted) {
  Communicator ranks = world();
  std::vector<float> in(TiledOnMpi::block, 1);
  std::vector<float> out(in.size() * ranks.size());
  {
    Plan plan = ranks.allgather(in, out, {.backend = Backend::mpi, .tile_bytes = TiledOnMpi::block});
    if (ranks.rank() != 0) std::this_thread::sleep_for(20ms);
    plan.prepare();
    for (std::size_t tile = 0; tile < plan.tiles(); ++tile) plan.commit(tile);
  }
  EXPECT_EQ(std::ranges::count(out, 1), out.size());
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(Lifetimes, AnMpiPlanThatGivesUpLeavesItsMemoryToMpi) {
  if (world_size() != 2) GTEST_SKIP() << "written for two ranks";
  Communicator ranks = world();
  std::optional<TiledOnMpi> tiled(ranks);
  if (ranks.rank() == 0) {
    detail::Internals::context(ranks).bootstrap().set_timeout(50ms);
    tiled->start();
    tiled.reset();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  // Rank 0's MPI now reads the destroyed input and writes the destroyed plan's buffer, within the barrier.
  if (ranks.rank() == 1) {
    tiled->start();
    tiled->plan.wait();
    EXPECT_EQ(std::ranges::count(tiled->out, 1), tiled->out.size());
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

/// launch_test.cpp runs this to see the leak check fail.
TEST(Lifetimes, DISABLED_LeaksOnPurpose) {
  for (int i = 0; i < 100; ++i) EXPECT_EQ(*new int(i), i);
}

}  // namespace
}  // namespace fabmark::test

// The linker's --wrap sends the library's calls of fi_fabric here.
extern "C" int __real_fi_fabric(fi_fabric_attr* attributes, fid_fabric** out, void* context);
extern "C" int __wrap_fi_fabric(fi_fabric_attr* attributes, fid_fabric** out, void* context) {
  using namespace fabmark::test::domain_watch;
  const int code = __real_fi_fabric(attributes, out, context);
  if (code == 0 && wanted) intercept<open_domain>((*out)->ops->domain);
  return code;
}
