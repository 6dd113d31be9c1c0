#include <gmock/gmock.h>
#include <sys/stat.h>

#include <initializer_list>
#include <thread>

#include "coll/runtime/spsc_queue.hpp"
#include "coll/runtime/segment.hpp"
#include "support/errors.hpp"
#include "topo/placement.hpp"
#include "util/units.hpp"

namespace fabmark {
namespace {

using namespace topo;
using namespace coll;

/// On a machine of 8 cores.
RankLocation bound_to(std::initializer_list<int> cores, std::uint64_t node = 1, int socket = 0) {
  RankLocation where{
      .machine = node, .node = node, .socket = socket, .cache_bytes = 32 * MiB, .cache_cores = 8};
  for (const int core : cores) CPU_SET(core, &where.bound);
  for (int core = 0; core < 8; ++core) CPU_SET(core, &where.permitted);
  return where;
}

TEST(Placement, RoundRobinAndUnboundRanksGiveTheirRealShape) {
  const std::vector ranks{bound_to({0}, 7, 0), bound_to({0}, 3, -1), bound_to({4}, 7, 1),
                          bound_to({1}, 3, -1), bound_to({1}, 7, 0)};
  const Placement placement(ranks, 2);
  EXPECT_EQ(placement.topology.text(), "2+1,2");
  EXPECT_EQ(placement.machine_ranks, 3);
  EXPECT_FALSE(placement.oversubscribed);
}

TEST(Placement, RanksOutnumberOnlyTheCoresThatTheyShare) {
  const std::vector ranks{bound_to({0, 1}), bound_to({0, 1}), bound_to({1}), bound_to({2})};
  EXPECT_TRUE(Placement(ranks, 0).oversubscribed);
  EXPECT_EQ(Placement(ranks, 0).sharers, 3);
  EXPECT_FALSE(Placement(ranks, 3).oversubscribed);
}

TEST(Placement, NoTwoRanksGetTheSameSpareCore) {
  const std::vector roomy{bound_to({0, 1, 2, 3}), bound_to({0, 1, 2, 3})};
  EXPECT_EQ(Placement(roomy, 0).spare_core, 3);
  EXPECT_EQ(Placement(roomy, 1).spare_core, 2);
  const std::vector tight{bound_to({0}), bound_to({1}), bound_to({2, 3, 4, 5, 6})};
  EXPECT_EQ(Placement(tight, 0).spare_core, 7);
  EXPECT_EQ(Placement(tight, 1).spare_core, std::nullopt);
  EXPECT_EQ(Placement(tight, 2).spare_core, 6);
}

TEST(Segment, IsSharedPrivateToTheUserAndOutlivesItsOwner) {
  auto segment = std::make_unique<Segment>(3 * MiB);
  struct stat status {};
  ASSERT_EQ(fstat(segment->ticket().descriptor, &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600);

  const Pages mapped = Segment::map(segment->ticket());
  segment->data()[3 * MiB - 1] = std::byte{42};
  segment.reset();
  EXPECT_EQ(mapped.data()[3 * MiB - 1], std::byte{42});
}

TEST(Segment, IsRefusedBeforeItCouldExhaustMemory) {
  EXPECT_FAILS(UsageError, Segment(1000 * TiB), "not enough memory");
}

TEST(Ring, KeepsOrderBetweenTwoThreads) {
  constexpr int items = 20'000;
  Ring<int, 8> ring;
  std::thread producer([&] {
    for (int item = 0; item < items; ++item) {
      while (!ring.push(item)) std::this_thread::yield();
    }
  });
  int out_of_order = 0;
  for (int next = 0; next < items; std::this_thread::yield()) {
    while (const std::optional<int> item = ring.pop()) out_of_order += *item != next++ ? 1 : 0;
  }
  producer.join();
  EXPECT_EQ(out_of_order, 0);
}

}  // namespace
}  // namespace fabmark
