#include "coll/runtime/workspace.hpp"

#include "coll/lowering/device_steps.hpp"

namespace fabmark::coll {
namespace {

constexpr std::size_t scratch_index = index_of(Area::scratch);

std::uintptr_t bytes_between(const std::byte* from, const std::byte* to) {
  return reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from);
}

}  // namespace

Workspace::Workspace(Context& context, const ValidRequest& request, const AddressMap::Dimensions& dimensions,
                     const std::set<int>& neighbours, BufferAccess access)
    : context_(context),
      rank_(context.bootstrap().rank()),
      request_(request),
      addresses_(request.addresses()),
      access_(dimensions.on_device ? BufferAccess::none : access),
      device_heap_(context.device_heap()),
      map_(request, dimensions) {
  auto& bootstrap = context.bootstrap();
  // A rank that has no control block says so in the same message, which spares all others a second one.
  std::exception_ptr error;
  try {
    allocate(neighbours.size());
  } catch (const Error&) {
    error = std::current_exception();
  }
  const std::vector controls = bootstrap.allgather_plain(error ? BufferLocation{} : control_->location());
  if (std::ranges::count(controls, BufferLocation{}) > 0) {
    bootstrap.together([&] {
      if (error) std::rethrow_exception(error);
    });
  }
  for (const int rank : neighbours) neighbours_[rank] = {&context.neighbour_heap(rank), controls[rank]};
  if (device_heap_ != nullptr) unavailable_on_error(bootstrap, [&] { map_device_memory(neighbours); });
}

/// The neighbours of a run that was abandoned may go on reading and writing its buffers.
Workspace::~Workspace() {
  if (!context_.broken()) return;
  for (std::shared_ptr<Segment>& segment : segments_) control_->hold(std::move(segment));
}

void Workspace::allocate(std::size_t neighbours) {
  std::byte* const control = control_.emplace(map_, neighbours).data();
  if (device_heap_ == nullptr) {
    scratch_ = std::span(control, map_.control_bytes()).subspan(map_.host_scratch_offset());
    map_.moved[rank_] = {};
  } else if (map_.device_scratch_bytes() > 0) {
    device_scratch_ = device_heap_->allocate(map_.device_scratch_bytes());
    scratch_ = device_scratch_.bytes();
  }
  PerArea<std::byte*>& bases = map_.bases[rank_];
  bases[AddressMap::control] = control;
  bases[scratch_index] = scratch_.data();
  for (const Area area : callers_areas) bases[index_of(area)] = addresses_.of(area);
  publish_buffers();
}

void Workspace::publish_buffers() {
  if (access_ == BufferAccess::none) return;
  BufferLocations locations;
  for (std::size_t i = 0; i < locations.size(); ++i) {
    const Area area = callers_areas.at(i);
    if (request_.bytes(area, addresses_).empty()) continue;
    std::shared_ptr<Segment>& segment = segments_[index_of(area)];
    if (access_ == BufferAccess::zero_copy)
      segment = SharedHeap::of_this_process().segment_of(request_.bytes(area, addresses_));
    locations[i] = {segment ? segment->extent() : Segment::Extent{},
                    bytes_between(segment ? segment->data() : nullptr, addresses_.of(area))};
  }
  // A store would take the line out of the neighbours' caches.
  if (locations != control_->header().buffers) control_->header().buffers = locations;
}

void Workspace::find_neighbours() {
  for (auto& [rank, neighbour] : neighbours_) {
    PerArea<std::byte*>& bases = map_.bases[rank];
    std::byte* const control = bases[AddressMap::control] = address_of(neighbour, neighbour.control);
    neighbour.header.reset(&ControlHeader::in(control));
    if (device_heap_ == nullptr) bases[scratch_index] = control + map_.host_scratch_offset();
    if (access_ == BufferAccess::none) continue;
    neighbour.located = neighbour.header->buffers;
    for (std::size_t i = 0; i < callers_areas.size(); ++i)
      bases[index_of(callers_areas.at(i))] = address_of(neighbour, neighbour.located[i]);
    map_.moved[rank] = {};
  }
}

std::byte* Workspace::address_of(const Neighbour& neighbour, const BufferLocation& location) {
  const std::byte* segment = location.segment.size > 0 ? neighbour.heap->find(location.segment) : nullptr;
  return TileAddress{.moved = &location.origin}.now(segment);
}

void Workspace::locate(int rank) {
  if (access_ == BufferAccess::none) return;
  Neighbour& neighbour = neighbours_.at(rank);
  for (std::size_t i = 0; i < callers_areas.size(); ++i) {
    const BufferLocation& location = neighbour.header->buffers[i];
    if (location == neighbour.located[i]) continue;
    const std::size_t area = index_of(callers_areas.at(i));
    map_.moved.at(rank)[area] = bytes_between(map_.bases.at(rank)[area], address_of(neighbour, location));
    neighbour.located[i] = location;
  }
}

void Workspace::rebind(const Addresses& to) {
  if (registers_with_ != nullptr) {
    const ProgressThread::Pause pause(context_.progress_thread_if_started());
    register_buffers(to);
  }
  addresses_ = to;
  publish_buffers();
  const PerArea<std::byte*>& bases = map_.bases.at(rank_);
  PerArea<std::uintptr_t>& moved = map_.moved.at(rank_);
  for (const Area area : callers_areas)
    moved[index_of(area)] = bytes_between(bases[index_of(area)], addresses_.of(area));
}

void Workspace::release_buffers() {
  if (access_ == BufferAccess::zero_copy) segments_ = {};
  if (registers_with_ == nullptr) return;
  const ProgressThread::Pause pause(context_.progress_thread_if_started());
  for (const Area area : callers_areas) map_.regions[index_of(area)].clear();
}

/// The neighbours' scratch and buffers are then those on their devices.
void Workspace::map_device_memory(const std::set<int>& neighbours) {
  struct Export {
    std::optional<compute::Device::IpcHandle> allocation;
    std::ptrdiff_t offset = 0;
  };
  constexpr std::array areas{Area::input, Area::addend, Area::output, Area::scratch};
  auto& bootstrap = context_.bootstrap();
  PerArea<Export> own{};
  bootstrap.together([&] {
    for (const Area area : areas) {
      const std::span memory = area == Area::scratch ? scratch_ : request_.bytes(area, addresses_);
      if (memory.empty() || neighbours.empty()) continue;
      const compute::Allocation& holder = device_heap_->holder_of(memory);
      own[index_of(area)] = {device_heap_->device().ipc_handle(holder), memory.data() - holder.data()};
    }
  });
  const std::vector exports = bootstrap.allgather_plain(own);
  bootstrap.together([&] {
    for (const int rank : neighbours) {
      // Areas may share an allocation, and CUDA lets a process map each only once.
      std::map<compute::Device::IpcHandle, std::byte*> mapped;
      for (const Area area : areas) {
        const auto& [allocation, offset] = exports[rank][index_of(area)];
        if (allocation && !mapped.contains(*allocation))
          mapped[*allocation] = device_mappings_.emplace_back(device_heap_->device().map(*allocation)).get();
        map_.bases[rank][index_of(area)] = allocation ? mapped.at(*allocation) + offset : nullptr;
      }
    }
  });
}

RailRegions Workspace::register_memory(std::span<std::byte> memory) const {
  return registers_with_->register_memory(
      memory,
      device_heap_ != nullptr ? std::optional(device_heap_->device().identity().ordinal) : std::nullopt);
}

/// Changes nothing if it throws.
void Workspace::register_buffers(const Addresses& at) {
  // Arrays with gaps are packed into scratch before they are sent.
  if (request_.layout) return;
  RailRegions input = register_memory(request_.bytes(Area::input, at));
  map_.regions[index_of(Area::output)] = register_memory(request_.bytes(Area::output, at));
  map_.regions[index_of(Area::input)] = std::move(input);
}

void Workspace::prepare(std::vector<InstructionList>& lists, Network* network) {
  const bool staged =
      network != nullptr && device_heap_ != nullptr && !network->provider().requirement().device_memory;
  std::size_t slot_bytes = 0;
  if (staged) {
    for (const InstructionList& list : lists) slot_bytes = std::max(slot_bytes, pinned_bytes_for(list));
    pinned_ = device_heap_->device().allocate_pinned(map_.slots() * slot_bytes);
    pinned_regions_ = network->register_memory(pinned_.bytes());
  } else if (network != nullptr) {
    registers_with_ = network;
    map_.regions[scratch_index] = register_memory(scratch_);
    register_buffers(addresses_);
    if (std::ranges::none_of(map_.regions[scratch_index], &transport::MemoryRegion::registered))
      registers_with_ = nullptr;
  }
  if (device_heap_ == nullptr) return;
  for (InstructionList& list : lists) {
    const StageIn stage_in = stage_side_by_side({pinned_.data(), 0, slot_bytes}, &pinned_regions_);
    list = move_to_device(std::move(list), staged ? stage_in : nullptr);
  }
}

}  // namespace fabmark::coll
