#include <gmock/gmock.h>
#include <sys/stat.h>

#include <thread>

#include "coll/runtime/segment.hpp"
#include "coll/runtime/spsc_queue.hpp"
#include "support/errors.hpp"
#include "util/units.hpp"

namespace fabmark {
namespace {

using namespace coll;

TEST(Segment, IsSharedPrivateToTheUserAndOutlivesItsOwner) {
  auto segment = std::make_unique<Segment>(3 * MiB);
  struct stat status {};
  ASSERT_EQ(fstat(segment->ipc_handle().descriptor, &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600);

  const Pages mapped = Segment::map(segment->ipc_handle());
  segment->data()[3 * MiB - 1] = std::byte{42};
  segment.reset();
  EXPECT_EQ(mapped.data()[3 * MiB - 1], std::byte{42});
}

TEST(Segment, IsRefusedBeforeItCouldExhaustMemory) {
  EXPECT_FAILS(UsageError, Segment(1000 * TiB), "not enough memory");
}

TEST(SpscQueue, KeepsOrderBetweenTwoThreads) {
  constexpr int items = 20'000;
  SpscQueue<int, 8> ring;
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
