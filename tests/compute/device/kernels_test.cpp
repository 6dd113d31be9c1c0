#include <algorithm>
#include <random>

#include "compute/cpu/dispatch.hpp"
#include "compute/device/devices.hpp"
#include "compute/device/grid.hpp"

namespace fabmark::test {
namespace {

using namespace compute;

using Bytes = std::vector<std::byte>;
constexpr std::array device_types{DataType::fp32, DataType::fp16, DataType::bf16};

std::vector<Arithmetic> every_arithmetic() {
  std::vector<Arithmetic> all;
  for (const DataType from : device_types) {
    for (const DataType to : device_types) {
      for (const ElementOp operation : {ElementOp::cast, ElementOp::sum})
        all.push_back({operation, from, to});
    }
    for (const ElementOp operation : {ElementOp::prod, ElementOp::min, ElementOp::max})
      all.push_back({operation, from, from});
  }
  return all;
}

/// Any bits, or with many of them cleared or set: ties, zeros, subnormals, infinities and NaNs.
Bytes awkward_bytes(std::size_t size, std::mt19937& random) {
  constexpr std::array<std::uint8_t, 12> edges{0, 0, 0, 0x80, 0x80, 1, 0x10, 0x33, 0x3f, 0x7c, 0x7f, 0xff};
  Bytes bytes(size);
  for (std::byte& byte : bytes)
    byte = static_cast<std::byte>(random() % 4 == 0 ? random() : edges[random() % edges.size()]);
  return bytes;
}

class DeviceKernels : public OnDevice {
 protected:
  /// Runs a kernel over `before`, with the arrays at these offsets, on the device and by the CPU's kernels.
  bool agrees_with_cpu(const Arithmetic& arithmetic, const Bytes& before, std::size_t left, std::size_t right,
                       const std::vector<std::size_t>& targets, std::size_t count) {
    if (!device_) device_ = open();
    const auto placed = [&](std::byte* base) {
      std::vector<std::byte*> addresses(targets.size());
      std::transform(targets.begin(), targets.end(), addresses.begin(), [&](auto at) { return base + at; });
      return addresses;
    };
    Bytes expected = before;
    const std::vector<std::byte*> on_host = placed(expected.data());
    const KernelFunction function = choose_function(arithmetic.operation, arithmetic.from, arithmetic.to);
    for (std::byte* target : on_host) function(&before[left], &before[right], target, nullptr, count, {});

    const Allocation memory = device_->allocate(before.size());
    HostView view(*device_, before.size(), patience);
    view.write(memory.bytes(), [&](auto room) { std::copy(before.begin(), before.end(), room.begin()); });
    launch(*device_, arithmetic, memory.data() + left, memory.data() + right, placed(memory.data()), count);
    DeviceQueue(*device_, patience).wait(DeviceStream::compute);
    return std::equal(expected.begin(), expected.end(), view.read(memory.bytes()).begin());
  }

  std::mt19937 random{1};

 private:
  std::unique_ptr<Device> device_;
};

TEST_P(DeviceKernels, GiveTheBitsOfTheCpu) {
  constexpr std::size_t count = 100'000;
  const Bytes bytes = awkward_bytes(12 * count, random);
  for (const Arithmetic& arithmetic : every_arithmetic()) {
    EXPECT_TRUE(agrees_with_cpu(arithmetic, bytes, 0, 4 * count, {8 * count}, count))
        << static_cast<int>(arithmetic.operation) << " " << name_of(arithmetic.from) << " "
        << name_of(arithmetic.to);
  }
}

TEST_P(DeviceKernels, FoldWithTheBitsOfTheCpu) {
  constexpr std::size_t array_bytes = 4096;
  const std::unique_ptr<Device> device = open();
  const Allocation memory = device->allocate((most_terms + 1) * array_bytes);
  HostView view(*device, memory.size, patience);
  for (const auto& [operation, from, to] : every_arithmetic()) {
    if (operation == ElementOp::cast || (from != to && size_of(from) == size_of(to))) continue;
    Bytes bytes = awkward_bytes(memory.size, random);
    view.write(memory.bytes(), [&](auto room) { std::ranges::copy(bytes, room.begin()); });
    const std::size_t terms = 3 + random() % (most_terms - 2);
    const std::size_t count = 900 + random() % 99;
    const Kernel kernel = Kernel::fold(from, to, static_cast<ReduceOp>(static_cast<int>(operation) - 1));
    const auto run_at = [&](std::byte* base, const auto& start) {
      std::vector<std::byte*> arrays(terms + 1);
      for (std::size_t i = 0; i <= terms; ++i) arrays[i] = base + i * array_bytes;
      start(Operands{.left = arrays[1],
                     .right = arrays[2],
                     .targets = {arrays.data(), 1},
                     .count = count,
                     .further = std::span(arrays).subspan(3)});
    };
    run_at(bytes.data(), kernel);
    DeviceQueue queue(*device, patience);
    run_at(memory.data(), [&](const Operands& operands) { queue.launch(kernel.arithmetic(), operands); });
    queue.wait();
    EXPECT_TRUE(std::ranges::equal(bytes, view.read(memory.bytes())))
        << static_cast<int>(operation) << " " << name_of(from) << " " << name_of(to);
  }
}

TEST_P(DeviceKernels, WriteEveryElementAndNoOtherAtAnyAlignment) {
  constexpr std::size_t array_bytes = 9216;
  const Bytes bytes = awkward_bytes(21 * array_bytes, random);
  const std::vector<Arithmetic> all = every_arithmetic();
  for (int round = 0; round < 600; ++round) {
    const Arithmetic arithmetic = all[random() % all.size()];
    const std::size_t common = random() % 8;
    const bool alike = random() % 3 != 0;
    const auto array = [&](std::size_t index, DataType type) {
      return index * array_bytes + (alike ? common : random() % 8) * size_of(type);
    };
    const std::size_t left = array(0, arithmetic.from);
    std::vector<std::size_t> targets(round % 10 == 0 ? 19 : 1 + random() % 3);
    for (std::size_t i = 0; i < targets.size(); ++i) targets[i] = array(2 + i, arithmetic.to);
    if (arithmetic.from == arithmetic.to && random() % 2 == 0) targets[random() % targets.size()] = left;
    const std::size_t count = random() % (round % 4 == 0 ? 2200 : 20);
    ASSERT_TRUE(agrees_with_cpu(arithmetic, bytes, left, array(1, arithmetic.from), targets, count)) << round;
  }
}

TEST_P(DeviceKernels, AreMeasuredBesideTheCopiesThatBoundThem) {
  const std::string copy = launcher() + "fabmark-copy --memory cuda -w 0 ";
  const auto rows = expect_exact(copy + "-S 2049K,3,0 -I 1 --dtype bf16", kind(), "");
  ASSERT_THAT(rows, SizeIs(21));
  EXPECT_EQ(rows[2].at("variant"), "add " + kind());
  EXPECT_EQ(rows[4].at("variant"), "staged-out " + kind());
  EXPECT_NEAR(rows[2].number("speedup"), 1.5 * rows[0].number("mean_us") / rows[2].number("mean_us"), 1e-4);
  EXPECT_NEAR(rows[4].number("speedup"), rows[3].number("mean_us") / rows[4].number("mean_us"), 1e-4);
  EXPECT_THAT(run(copy + "--dtype int32"), Ends(2, "not int32"));
}

ON_EACH_DEVICE(DeviceKernels);

TEST(DeviceGrid, UsesVectorsExactlyWhereOneHeadAlignsAllArrays) {
  alignas(16) std::array<std::byte, 32> memory{};
  using Work = grid::Work<ElementOp::sum, float, grid::BHalf>;
  const auto shares = [&](std::size_t left, std::size_t right, std::size_t target) {
    const grid::Shares found =
        Work::share({{}, &memory.at(left), &memory.at(right), 4099, 1, {&memory.at(target)}});
    return std::array{found.head, found.vectors, found.blocks};
  };
  EXPECT_THAT(shares(0, 16, 8), ::testing::ElementsAre(0, 1024, 5));
  EXPECT_THAT(shares(4, 20, 10), ::testing::ElementsAre(3, 1024, 5));
  EXPECT_THAT(shares(4, 20, 4), ::testing::ElementsAre(3, 0, 17));
  EXPECT_THAT(shares(0, 8, 0), ::testing::ElementsAre(0, 0, 17));
}

}  // namespace
}  // namespace fabmark::test
