#include <gmock/gmock.h>
#include <sys/stat.h>

#include <thread>

#include "coll/runtime/segment_exchange.hpp"
#include "coll/runtime/spsc_queue.hpp"
#include "support/errors.hpp"
#include "util/units.hpp"

namespace fabmark {
namespace {

using namespace coll;

Deadline patient() { return Deadline(std::chrono::seconds(60), true); }

Pages map_from_itself(const Segment& segment) {
  SegmentExchange exchange({&segment});
  return exchange.map(exchange.address(), segment.ipc_handle(), patient());
}

TEST(Segment, IsSharedPrivateToTheUserAndOutlivesItsOwner) {
  auto segment = std::make_unique<Segment>(3 * MiB);
  struct stat status {};
  ASSERT_EQ(fstat(segment->descriptor(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600);

  const Pages mapped = map_from_itself(*segment);
  segment->data()[3 * MiB - 1] = std::byte{42};
  segment.reset();
  EXPECT_EQ(mapped.data()[3 * MiB - 1], std::byte{42});
}

TEST(Segment, IsRefusedBeforeItCouldExhaustMemory) {
  EXPECT_FAILS(UsageError, Segment(1000 * TiB), "not enough memory");
}

TEST(SegmentExchange, PassesOnlyOfferedSegmentsAndOnlyForTheSecret) {
  const Segment offered(64);
  const Segment withheld(64);
  SegmentExchange exchange({&offered});
  EXPECT_FAILS(FabricError, exchange.map(exchange.address(), withheld.ipc_handle(), patient()),
               "passed no descriptor");
  for (const std::size_t half : {0, 1}) {
    SegmentExchange::Address guessed = exchange.address();
    ++guessed.secret.at(half);
    EXPECT_FAILS(FabricError, exchange.map(guessed, offered.ipc_handle(), patient()), "passed no descriptor");
  }
  EXPECT_EQ(exchange.map(exchange.address(), offered.ipc_handle(), patient()).size(), offered.size());
}

TEST(SegmentExchange, LosesNoAnswerThatArrivesWhileItLooks) {
  const Segment segment(64);
  SegmentExchange owner({&segment});
  SegmentExchange requester({});
  const std::jthread serving([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::yield()) owner.serve();
  });
  for (int request = 0; request < 5000; ++request)
    ASSERT_EQ(requester.map(owner.address(), segment.ipc_handle(), patient()).size(), segment.size());
}

TEST(SegmentExchange, MapsNoOtherFileThanItAskedFor) {
  const Segment wanted(64);
  const Segment other(64);
  EXPECT_FAILS(FabricError, Segment::map(Descriptor(dup(other.descriptor())), wanted.ipc_handle()),
               "another file");
}

TEST(SegmentExchange, NamesAnOwnerThatIsSilentOrGone) {
  const Segment segment(64);
  SegmentExchange requester({});
  std::optional<SegmentExchange> owner(std::vector{&segment});
  const SegmentExchange::Address address = owner->address();
  EXPECT_FAILS(FabricError,
               requester.map(address, segment.ipc_handle(), Deadline(std::chrono::milliseconds(20), true)),
               "does not answer");
  owner.reset();
  EXPECT_FAILS(FabricError, requester.map(address, segment.ipc_handle(), patient()), "cannot reach");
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
