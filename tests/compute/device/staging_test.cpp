#include "compute/device/staging.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <random>

#include "compute/device/devices.hpp"

namespace fabmark::test {
namespace {

using namespace compute;

/// Leads back to its own side. It reads a piece as late as it may, and spoils a slot as soon as it may.
class LateWire : public Staging::Wire {
 public:
  void send_piece(std::size_t slot, Staging::Bytes piece) override {
    EXPECT_TRUE(has_sent(slot));
    sends_.emplace_back(slot, piece);
    most_under_way = std::max(most_under_way, sends_.size());
  }
  bool has_sent(std::size_t slot) override {
    return std::none_of(sends_.begin(), sends_.end(), [&](const auto& send) { return send.first == slot; });
  }
  void expect_piece(Staging::Bytes room) override {
    std::memset(room.data(), 0xEE, room.size());
    rooms_.push_back(room);
  }
  bool take_arrival() override {
    if (arrivals_ <= 0) return false;
    --arrivals_;
    return true;
  }

  void deliver() {
    if (sends_.empty() || rooms_.empty()) return;
    ASSERT_EQ(rooms_.front().size(), sends_.front().second.size());
    std::memcpy(rooms_.front().data(), sends_.front().second.data(), rooms_.front().size());
    sends_.pop_front();
    rooms_.pop_front();
    ++arrivals_;
  }

  std::size_t most_under_way = 0;

 private:
  std::deque<std::pair<std::size_t, Staging::Bytes>> sends_;
  std::deque<Staging::Bytes> rooms_;
  std::size_t arrivals_ = 0;
};

using StagingPipeline = OnDevice;

TEST_P(StagingPipeline, DeliversEveryByteWithSeveralPiecesUnderWay) {
  constexpr std::size_t piece = Staging::longest_piece;
  const std::unique_ptr<Device> device = open();
  const Allocation outgoing = device->allocate_pinned(3 * piece);
  const Allocation incoming = device->allocate_pinned(3 * piece);
  LateWire wire;
  Staging staging(*device, wire, outgoing.bytes(), incoming.bytes(), 5);
  std::minstd_rand random;

  for (const auto& [bytes, count] : std::initializer_list<std::pair<std::size_t, std::size_t>>{
           {0, 9}, {1, 40}, {4097, 100}, {piece, 4}, {piece + 1, 3}, {7 * piece - 3, 1}}) {
    const Allocation source = device->allocate(bytes * count);
    const Allocation target = device->allocate(bytes * count);
    std::vector<std::uint32_t> data(source.size / 4 + 1);
    for (std::size_t i = 0; i < data.size(); i += 1 + i / 9999) data[i] = random();
    HostView view(*device, source.size, patience);
    view.write(source.bytes(), [&](auto room) { std::memcpy(room.data(), data.data(), room.size()); });

    staging.begin({source.data(), target.data(), bytes, bytes});
    staging.send(count);
    staging.expect(count);
    for (const auto limit = Clock::now() + patience; staging.arrived() < count && Clock::now() < limit;) {
      staging.advance();
      if (random() % 16 == 0) wire.deliver();
    }
    ASSERT_EQ(staging.arrived(), count);
    EXPECT_TRUE(staging.all_on_wire() && !staging.is_copying());
    EXPECT_EQ(std::memcmp(view.read(target.bytes()).data(), data.data(), target.size), 0) << bytes;
  }
  EXPECT_EQ(wire.most_under_way, 5);
}

ON_EACH_DEVICE(StagingPipeline);

TEST(StandIn, IsLateAndKeepsTheHostOut) {
  const std::unique_ptr<Device> device = open_stand_in();
  const Allocation memory = device->allocate(1);
  const Allocation pinned = device->allocate_pinned(1);
  DeviceQueue fence(*device, patience);
  int late = 0;
  for (int i = 0; i < 20; ++i) {
    *pinned.data() = std::byte{1};
    device->copy(DeviceStream::to_host, pinned.data(), memory.data(), 1);
    fence.wait(DeviceStream::compute);
    late += static_cast<int>(*pinned.data());
    fence.wait(DeviceStream::to_host);
    EXPECT_EQ(*pinned.data(), std::byte{0});
  }
  EXPECT_GT(late, 10);

  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto copy = [&](std::byte* to, std::size_t bytes) {
    device->copy(DeviceStream::to_host, to, memory.data(), bytes);
    fence.wait(DeviceStream::to_host);
  };
  std::byte pageable{};
  EXPECT_DEATH(*static_cast<volatile std::byte*>(memory.data()) = std::byte{1}, "");
  EXPECT_DEATH(copy(&pageable, 1), "pinned memory");
  EXPECT_DEATH(copy(pinned.data(), 2), "within its allocations");
  EXPECT_DEATH(device->map(device->ipc_handle(memory)), "other processes");
}

}  // namespace
}  // namespace fabmark::test
