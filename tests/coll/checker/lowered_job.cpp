#include "coll/checker/lowered_job.hpp"

#include "coll/lowering/device_steps.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {
namespace {

// An address is 24 bits of rank, counting from 1, 8 of area and 32 of offset. A rank's scratch area holds its
// control block, then any scratch on a device, then any pinned memory.
std::byte* made_up(int rank, Area area, std::size_t offset = 0) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never dereferenced
  return reinterpret_cast<std::byte*>(static_cast<std::uintptr_t>(rank + 1) << 40 | index_of(area) << 32 |
                                      offset);
}

/// Rows report what a plan does from its schedule, so the instructions must do just that.
void require_true_summary(const RankSchedule& schedule, const std::vector<InstructionList>& lists) {
  bool reads = false;
  bool streams = false;
  bool pushes = false;
  for (const InstructionList& list : lists) {
    pushes |= list.accepts_pushes;
    for (const Instruction& each : list.instructions) {
      const auto* compute = std::get_if<instruction::Compute>(&each);
      streams |= compute != nullptr && compute->streaming;
      reads |= std::holds_alternative<instruction::Read>(each);
    }
  }
  if (pushes != schedule.pushes || reads != schedule.reads || streams != schedule.streams)
    throw Fault("a schedule claims other pushes, reads or streaming stores than its instructions have");
}

}  // namespace

LoweredJob::LoweredJob(const Lowering& lowering, const topo::Topology& topology, Model* model)
    : lowering_(lowering),
      request_{lowering.request, lowering.problem},
      topology_(topology),
      model_(model),
      slots_(choose_slots(lowering.strategy.depth, false)) {
  AddressMap::Dimensions dimensions{.tiling = lowering.strategy.tiling,
                                    .depth = lowering.strategy.depth,
                                    .on_device = lowering.path != MemoryPath::host,
                                    .slots = slots_};
  std::vector<RankSchedule> schedules;
  for (int rank = 0; rank < topology.ranks(); ++rank) {
    schedules.push_back(schedule_rank(lowering.problem, topology, lowering.strategy, rank));
    dimensions.scratch = std::max(dimensions.scratch, schedules.back().scratch);
  }
  for (int rank = 0; rank < topology.ranks(); ++rank) {
    ranks_.push_back({AddressMap(request_, dimensions)});
    lower(rank, schedules[rank]);
  }
  const std::size_t element = size_of(lowering.request.type_of(Area::scratch));
  for (int rank = 0; model != nullptr && rank < topology.ranks(); ++rank)
    model->at(rank, {Area::scratch}, scratch_bytes_ / element);
}

/// As in a Workspace, a rank maps only its neighbours, and their callers' buffers only for zero copy.
/// For a single copy it knows their addresses.
void LoweredJob::lower(int rank, const RankSchedule& schedule) {
  auto& [memory, lists, scratch_readers] = ranks_.back();
  const bool on_device = lowering_.path != MemoryPath::host;
  for (const TileSteps& tile : schedule.tiles) {
    for (const auto& [owner, steps] : tile) {
      PerArea<std::byte*>& bases = memory.bases[owner];
      bases[AddressMap::control] = made_up(owner, Area::scratch);
      bases[index_of(Area::scratch)] =
          made_up(owner, Area::scratch, on_device ? memory.control_bytes() : memory.host_scratch_offset());
      if (owner != rank && !lowering_.strategy.zero_copy && !lowering_.strategy.single_copy) continue;
      for (const Area area : callers_areas) bases[index_of(area)] = made_up(owner, area);
    }
  }

  const Fabric fabric{.message_limit = SIZE_MAX};
  std::size_t pinned_slot = 0;
  for (const TileSteps& tile : schedule.tiles) {
    lists.push_back(bind(tile, {rank, request_, topology_, lowering_.strategy, memory, fabric}));
    if (lowering_.path == MemoryPath::staged)
      pinned_slot = std::max(pinned_slot, pinned_bytes_for(lists.back()));
  }
  require_true_summary(schedule, lists);
  const std::size_t pinned = memory.control_bytes() + (on_device ? memory.device_scratch_bytes() : 0);
  scratch_bytes_ = std::max(scratch_bytes_, pinned + slots_ * pinned_slot);
  for (InstructionList& list : lists) {
    const StageIn stage_in =
        stage_side_by_side({made_up(rank, Area::scratch, pinned), 0, pinned_slot}, nullptr);
    if (on_device)
      list = move_to_device(std::move(list), lowering_.path == MemoryPath::staged ? stage_in : nullptr);
    if (lowering_.tamper) lowering_.tamper(rank, list);
    scratch_readers.insert(list.scratch_readers.begin(), list.scratch_readers.end());
  }
}

std::pair<int, Area> LoweredJob::owner_of(const std::byte* address) {
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  return {static_cast<int>(bits >> 40) - 1, static_cast<Area>(bits >> 32 & 0xFF)};
}

std::span<SymbolicValue> LoweredJob::elements(const std::byte* address, std::size_t count,
                                              DataType type) const {
  if (count == 0) return {};
  const auto [owner, area] = owner_of(address);
  const std::size_t first = reinterpret_cast<std::uintptr_t>(address) & 0xFFFFFFFF;
  const std::size_t end = first + count * size_of(type);
  if (owner < 0 || owner >= topology_.ranks() || area == Area::none || area > Area::scratch)
    throw Fault("an address is in memory that its rank has not mapped");
  const bool is_wide = lowering_.problem.widens && area == Area::scratch && type == DataType::fp32;
  const std::size_t element = size_of(lowering_.request.type_of(area));
  if ((type != lowering_.request.type_of(area) && !is_wide) || first % size_of(type) != 0)
    fail<Fault>("rank {}'s {} elements are taken for {}", owner, name_of(lowering_.request.type_of(area)),
                name_of(type));

  const AddressMap& memory = ranks_[owner].memory;
  if (area == Area::scratch && first < memory.control_bytes()) {
    const std::size_t slot_start = memory.flag(owner).base - made_up(owner, area);
    const std::size_t in_slot = (first - slot_start) % memory.slot_bytes();
    if (first < slot_start || end > memory.slots_end() || in_slot < sizeof(std::uint64_t) ||
        in_slot + (end - first) > memory.slot_bytes())
      fail<Fault>("data overlaps one of rank {}'s flags", owner);
  }
  const bool fits = area != Area::scratch || end <= scratch_bytes_;
  const auto found =
      fits ? model_->at(owner, {area, first / element}, (end - first) / element) : std::span<SymbolicValue>();
  if (found.empty()) fail<Fault>("an address is past the end of one of rank {}'s buffers", owner);
  return found;
}

}  // namespace fabmark::coll
