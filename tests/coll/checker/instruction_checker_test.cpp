#include "coll/checker/instruction_checker.hpp"

#include <gmock/gmock.h>

#include <array>
#include <random>

#include "coll/algorithms/catalog.hpp"
#include "coll/random_counts.hpp"
#include "support/sanitizers.hpp"

namespace fabmark::coll {
namespace {

namespace in = instruction;
using ::testing::HasSubstr;
using topo::Topology;

/// How ranks reach each other: the ways of the back ends on the host, and those on a device.
struct Mode {
  const char* name;
  bool shared_memory;
  bool zero_copy;
  MemoryPath path = MemoryPath::host;
  bool pulls = false;
  bool single_copy = false;
};
constexpr Mode through_fabric{"fabric", false, false};
constexpr Mode bounced{"bounce buffers", true, false};
constexpr Mode zero_copy{"zero copy", true, true};
constexpr Mode only_pulls{
    .name = "zero copy with pulls", .shared_memory = true, .zero_copy = true, .pulls = true};
constexpr Mode single_copy{.name = "single copy", .shared_memory = true, .single_copy = true};
constexpr Mode ipc_direct{"ipc+direct", true, true, MemoryPath::device};
constexpr Mode ipc_staged{"ipc+staged", true, true, MemoryPath::staged};
constexpr Mode all_staged{"staged", false, false, MemoryPath::staged};

/// Three tiles, of which the last is shorter.
Lowering lowering_of(Collective collective, Algorithm algorithm, const Mode& mode,
                     std::size_t tile_length = 4) {
  const std::size_t count = collective == Collective::barrier ? 0 : 2 * tile_length + (tile_length + 1) / 2;
  return {.request = {collective},
          .problem = {.collective = collective, .count = count, .length = count},
          .strategy = {.algorithm = algorithm,
                       .tiling = {count, tile_length},
                       .depth = 2,
                       .shared_memory = mode.shared_memory,
                       .zero_copy = mode.zero_copy,
                       .pulls = mode.pulls,
                       .single_copy = mode.single_copy},
          .path = mode.path};
}

Topology scattered(int ranks, std::mt19937& random) {
  const auto nodes = 1 + random() % 4;
  std::vector<Topology::Position> positions(static_cast<std::size_t>(ranks));
  for (auto& position : positions)
    position = {static_cast<int>(random() % nodes), static_cast<int>(random() % 2), 0,
                static_cast<int>(random() % 2)};
  return Topology(positions);
}

class Instructions : public ::testing::TestWithParam<Collective> {};

TEST_P(Instructions, HaveNoRaceAndGiveTheRightResultOnManyTopologies) {
  std::mt19937 random(3);
  std::vector<Topology> topologies;
  for (const char* text : {"1", "2", "1,1", "3", "2,1", "4", "2+1,1", "5", "1+1,2+2,1", "2,1,1,3", "3:2+1/3"})
    topologies.push_back(Topology::parse(text));
  if (!test::sanitized) {
    for (const int ranks : {4, 5, 6, 7, 8, 9, 11, 13, 17}) topologies.push_back(scattered(ranks, random));
  }
  const Collective collective = GetParam();
  std::size_t stores = 0;
  const bool runs_on_devices = is_allgather_add(collective) || collective == Collective::allreduce ||
                               collective == Collective::reduce_scatter;

  for (const Topology& topology : topologies) {
    const auto ranks = static_cast<std::size_t>(topology.ranks());
    for (const Algorithm algorithm : algorithms_of(collective)) {
      for (const Mode& mode : {through_fabric, bounced, zero_copy, only_pulls, single_copy, ipc_direct,
                               ipc_staged, all_staged}) {
        if (mode.path != MemoryPath::host && !runs_on_devices) continue;
        for (const bool in_place : {false, true}) {
          if (test::sanitized && random() % 4 != 0) continue;
          // An allreduce slices its tile among the ranks, and large elements bring in its rules for large
          // tiles.
          Lowering lowering =
              lowering_of(collective, algorithm, mode,
                          1 + random() % (collective == Collective::allreduce ? ranks + 2 : 3));
          lowering.problem.element_size = std::array<std::size_t, 3>{4, 4 * KiB, MiB}[random() % 3];
          lowering.problem.root = static_cast<int>(random() % ranks);
          lowering.problem.in_place = in_place;
          lowering.problem.packed =
              collective == Collective::allreduce && mode.path == MemoryPath::host && random() % 4 == 0;
          lowering.strategy.depth = std::size_t{1} << random() % 3;
          lowering.strategy.stores = all_of_enum<Stores>()[stores++ % 3];
          if (is_allgather_add(collective) && !in_place && random() % 2 == 0)
            lowering.request.output.type = DataType::fp16;
          if (reduces(collective) && random() % 2 == 0) {
            lowering.request.input.type = lowering.request.output.type = DataType::bf16;
            lowering.problem.widens = true;
          }
          lowering.problem.averages =
              reduces(collective) && mode.path == MemoryPath::host && random() % 2 == 0;
          SCOPED_TRACE(fmt::format("{} on {} with {}{}", name_of(algorithm), topology.text(), mode.name,
                                   in_place ? " in place" : ""));
          ASSERT_EQ(check_instructions(lowering, topology), "");

          if (std::ranges::count(test::uneven_collectives, collective) == 0 || topology.ranks() > 9 ||
              (collective == Collective::alltoall && (in_place || algorithm != Algorithm::mesh)))
            continue;
          const auto [counts, longest] = test::random_counts(collective, topology.ranks(), 7, random);
          lowering.problem.counts = counts.get();
          lowering.problem.count = lowering.problem.length = longest;
          lowering.strategy.tiling = {longest, std::clamp<std::size_t>(longest, 1, 3)};
          ASSERT_EQ(check_instructions(lowering, topology), "") << "with uneven counts";
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Collectives, Instructions, ::testing::ValuesIn(all_of_enum<Collective>()),
                         [](const auto& each) {
                           std::string name(name_of(each.param));
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

// Each of the following changes sound instructions as a mistake in the binder would.

std::string fault_after(Lowering lowering, const char* topology,
                        const std::function<void(InstructionList&)>& tamper) {
  EXPECT_EQ(check_instructions(lowering, Topology::parse(topology)), "");
  lowering.tamper = [&](int /*rank*/, InstructionList& list) { tamper(list); };
  return check_instructions(lowering, Topology::parse(topology));
}

template <class Kind>
auto on_each(void (*change)(Kind&)) {
  return [change](InstructionList& list) {
    for (Instruction& each : list.instructions) {
      if (auto* found = std::get_if<Kind>(&each)) change(*found);
    }
  };
}

/// Removes the last instruction of a kind for which `chosen` holds.
template <class Kind>
auto without_last(bool (*chosen)(const Kind&) = [](const Kind&) { return true; }) {
  return [chosen](InstructionList& list) {
    const auto found =
        std::find_if(list.instructions.rbegin(), list.instructions.rend(), [&](const Instruction& each) {
          return std::holds_alternative<Kind>(each) && chosen(std::get<Kind>(each));
        });
    if (found != list.instructions.rend()) list.instructions.erase(std::next(found).base());
  };
}

const Lowering pushing = lowering_of(Collective::add_first, Algorithm::mesh, zero_copy);
const Lowering pulling = lowering_of(Collective::reduce_scatter, Algorithm::mesh, zero_copy);
const Lowering bouncing = lowering_of(Collective::broadcast, Algorithm::mesh, bounced);

TEST(InstructionChecker, FindsAPushIntoARankThatHasNotPrepared) {
  const auto opening = [](const in::AwaitSignal& await) { return await.steps == 0; };
  EXPECT_THAT(fault_after(pushing, "2", without_last<in::AwaitSignal>(opening)),
              HasSubstr("before prepare()"));
}

TEST(InstructionChecker, FindsARankThatReturnsWhileItsInputIsPulled) {
  EXPECT_THAT(fault_after(pulling, "2", without_last<in::AwaitSignal>()), HasSubstr("after wait()"));
}

TEST(InstructionChecker, FindsARankThatReturnsWhileItsMemoryIsRead) {
  const Lowering reading = lowering_of(Collective::broadcast, Algorithm::mesh, single_copy);
  EXPECT_THAT(fault_after(reading, "2", without_last<in::AwaitSignal>()), HasSubstr("single copy"));
}

TEST(InstructionChecker, FindsAWaitForTooEarlyASignal) {
  EXPECT_THAT(fault_after(pushing, "3", on_each<in::AwaitSignal>([](auto& await) { await.steps = 0; })),
              HasSubstr("race"));
}

TEST(InstructionChecker, FindsAUseOfBuffersThatMayHaveMoved) {
  EXPECT_THAT(fault_after(pulling, "2", on_each<in::AwaitSignal>([](auto& await) { await.locates = false; })),
              HasSubstr("without looking where they are"));
}

TEST(InstructionChecker, FindsAMissingSignal) {
  EXPECT_THAT(fault_after(pulling, "2", without_last<in::Signal>()), HasSubstr("deadlock"));
}

TEST(InstructionChecker, FindsASlotThatIsUsedAgainTooSoon) {
  EXPECT_THAT(fault_after(bouncing, "3", [](InstructionList& list) { list.scratch_readers.clear(); }),
              HasSubstr("race"));
}

TEST(InstructionChecker, FindsTilesThatShareABounceBuffer) {
  const auto one_slot = [](in::Compute& compute) {
    compute.left.slot_stride = compute.targets[0].slot_stride = 0;
  };
  EXPECT_THAT(fault_after(bouncing, "2", on_each<in::Compute>(one_slot)), HasSubstr("race"));
}

TEST(InstructionChecker, FindsALostPush) {
  EXPECT_THAT(
      fault_after(pushing, "3", on_each<in::Compute>([](auto& compute) { compute.targets.resize(2); })),
      HasSubstr("lost"));
}

TEST(InstructionChecker, FindsWrongAddressesAndTypes) {
  const auto fault = [](const Lowering& lowering, void (*change)(in::Compute&)) {
    return fault_after(lowering, "2", on_each(change));
  };
  EXPECT_THAT(fault(pulling, [](auto& compute) { compute.right.tile_stride = 0; }), ::testing::Not(""));
  EXPECT_THAT(fault(pushing, [](auto& compute) { compute.left.base += 4; }), ::testing::Not(""));
  EXPECT_THAT(fault(pushing, [](auto& compute) { compute.left.base += 400; }), HasSubstr("past the end"));
  EXPECT_THAT(fault(pushing, [](auto& compute) { compute.right = {}; }), HasSubstr("not mapped"));
  EXPECT_THAT(fault(bouncing, [](auto& compute) { compute.targets[0].base -= 4; }), HasSubstr("flags"));
  EXPECT_THAT(
      fault(pushing,
            [](auto& compute) { compute.kernel = compute::Kernel::add(DataType::fp32, DataType::int32); }),
      HasSubstr("taken for int32"));
}

TEST(InstructionChecker, FindsUnmatchedMessages) {
  const Lowering sending = lowering_of(Collective::allgather, Algorithm::ring, through_fabric);
  EXPECT_THAT(fault_after(sending, "1,1", without_last<in::AwaitMessage>()), HasSubstr("never awaits"));
  EXPECT_THAT(fault_after(sending, "1,1", on_each<in::Send>([](auto& send) { send.message.bytes -= 4; })),
              HasSubstr("differ in length"));
}

TEST(InstructionChecker, FindsAMissingWaitForTheDevice) {
  const Lowering staging = lowering_of(Collective::add_first, Algorithm::mesh, all_staged);
  const auto waits = [](const in::OnDevice& work) { return std::holds_alternative<in::AwaitDevice>(work); };
  EXPECT_THAT(fault_after(staging, "1,1", without_last<in::OnDevice>(waits)), HasSubstr("staging copy"));
}

TEST(InstructionChecker, FindsABarrierThatLetsARankThrough) {
  const Lowering barrier = lowering_of(Collective::barrier, Algorithm::bruck, bounced);
  EXPECT_THAT(fault_after(barrier, "4", without_last<in::AwaitSignal>()), HasSubstr("leaves the barrier"));
}

}  // namespace
}  // namespace fabmark::coll
