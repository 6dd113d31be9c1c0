#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <thread>

#include "coll/runtime/heap_exchange.hpp"
#include "coll/runtime/spsc_queue.hpp"
#include "support/errors.hpp"
#include "util/units.hpp"

namespace fabmark {
namespace {

using namespace coll;

Deadline patient() { return Deadline(std::chrono::seconds(60), true); }

SharedHeap& own_heap() { return SharedHeap::of_this_process(); }

struct stat heap_status() {
  struct stat status {};
  EXPECT_EQ(fstat(own_heap().descriptor(), &status), 0);
  return status;
}

Descriptor fetch_from_itself(HeapExchange::Address (*change)(HeapExchange::Address) = nullptr) {
  HeapExchange exchange(own_heap().descriptor());
  return exchange.fetch(change != nullptr ? change(exchange.address()) : exchange.address(), patient());
}

TEST(SharedHeap, IsPrivateToTheUserAndANeighbourFindsLaterSegmentsByItself) {
  EXPECT_EQ(heap_status().st_mode & 0777, 0600);
  NeighbourHeap neighbour(fetch_from_itself());
  std::vector<std::pair<std::shared_ptr<Segment>, std::byte*>> segments;
  for (const std::size_t bytes : {std::size_t{1}, 3 * MiB, 20 * MiB, 70 * KiB}) {
    const std::shared_ptr<Segment> segment = own_heap().allocate(bytes);
    segments.emplace_back(segment, neighbour.find(segment->extent()));
  }
  for (std::uint8_t mark = 1; const auto& [segment, seen] : segments) {
    segment->data()[segment->size() - 1] = std::byte{++mark};
    EXPECT_EQ(seen[segment->size() - 1], std::byte{mark});
  }
}

TEST(SharedHeap, FreesMemoryThatANeighbourHasMappedAndZeroesItForTheNextUse) {
  NeighbourHeap neighbour(fetch_from_itself());
  std::shared_ptr<Segment> segment = own_heap().allocate(3 * MiB);
  const std::span<const std::byte> memory(segment->data(), 3 * MiB);
  std::fill_n(neighbour.find(segment->extent()), 3 * MiB, std::byte{7});
  const auto [blocks, size] = std::pair(heap_status().st_blocks, heap_status().st_size);
  EXPECT_EQ(own_heap().segment_of(memory), segment);

  segment.reset();
  EXPECT_LE(heap_status().st_blocks, blocks - 3 * MiB / 512);
  EXPECT_EQ(own_heap().segment_of(memory), nullptr);
  segment = own_heap().allocate(3 * MiB);
  EXPECT_EQ(heap_status().st_size, size);
  EXPECT_EQ(std::count(segment->data(), segment->data() + 3 * MiB, std::byte{0}), 3 * MiB);
}

TEST(SharedHeap, AForkedChildFreesNothingOfItsParent) {
  std::shared_ptr<Segment> segment = own_heap().allocate(64);
  *segment->data() = std::byte{42};
  const pid_t child = fork();
  if (child == 0) segment.reset(), _exit(0);
  ASSERT_EQ(waitpid(child, nullptr, 0), child);
  EXPECT_EQ(*segment->data(), std::byte{42});
}

TEST(SharedHeap, RefusesBeforeItCouldExhaustMemory) {
  EXPECT_FAILS(UsageError, own_heap().allocate(1000 * TiB), "not enough memory");
}

TEST(HeapExchange, PassesTheFileOnlyForTheSecret) {
  EXPECT_FAILS(FabricError, fetch_from_itself([](auto guess) { return ++guess.secret[0], guess; }),
               "passed no descriptor");
  EXPECT_FAILS(FabricError, fetch_from_itself([](auto guess) { return ++guess.secret[1], guess; }),
               "passed no descriptor");
  EXPECT_EQ(FileId::of(fetch_from_itself().get()), FileId::of(own_heap().descriptor()));
}

TEST(HeapExchange, LosesNoAnswerThatArrivesWhileItLooks) {
  HeapExchange owner(own_heap().descriptor());
  HeapExchange requester(own_heap().descriptor());
  const std::jthread serving([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::yield()) owner.serve();
  });
  for (int request = 0; request < 5000; ++request) ASSERT_TRUE(requester.fetch(owner.address(), patient()));
}

TEST(HeapExchange, TakesNoOtherFileThanItAskedFor) {
  EXPECT_FAILS(FabricError, fetch_from_itself([](auto other) { return ++other.file.inode, other; }),
               "another file");
}

TEST(HeapExchange, NamesAnOwnerThatIsSilentOrGone) {
  HeapExchange requester(own_heap().descriptor());
  std::optional<HeapExchange> owner(own_heap().descriptor());
  const HeapExchange::Address address = owner->address();
  EXPECT_FAILS(FabricError, requester.fetch(address, Deadline(std::chrono::milliseconds(20), true)),
               "does not answer");
  owner.reset();
  EXPECT_FAILS(FabricError, requester.fetch(address, patient()), "cannot reach");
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
