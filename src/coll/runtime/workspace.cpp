#include "coll/runtime/workspace.hpp"

#include <bit>

#include "transport/endpoint.hpp"
#include "util/units.hpp"

namespace fabmark::coll {
namespace {

constexpr std::array buffer_areas{Area::input, Area::addend, Area::output};

/// With many slots, a rank seldom has to look whether its neighbours have finished with the next one.
constexpr std::size_t many_slots = 16;

}  // namespace

struct Workspace::Offer {
  Segment::Ticket arena;
  std::array<Segment::Ticket, 3> buffers;
  std::array<std::ptrdiff_t, 3> offsets;
};

Workspace::Workspace(bootstrap::MpiBootstrap& bootstrap, const Request& request, Segments segments,
                     const std::set<int>& neighbours, Dimensions dimensions, DeviceHeap* heap)
    : request_(request), tile_length_(dimensions.tile_length), segments_(std::move(segments)) {
  const std::size_t scratch_bytes =
      heap != nullptr ? 0 : dimensions.scratch * size_of(request.type_of(Area::scratch));
  flag_bytes_ = scratch_bytes < header_bytes ? sizeof(std::uint64_t) : cache_line;
  slot_bytes_ = round_up(flag_bytes_ + scratch_bytes, header_bytes);
  slots_ = heap == nullptr && slot_bytes_ <= small_slot_limit
               ? many_slots
               : std::bit_ceil(std::max<std::size_t>(dimensions.lanes, 2));
  bootstrap.together([&] { arena_ = std::make_unique<Segment>(header_bytes + slots_ * slot_bytes_); });

  View& own = views_[bootstrap.rank()];
  own.arena = arena_->data();
  Offer offer{arena_->ticket()};
  for (const Area area : buffer_areas) {
    const std::size_t i = index_of(area);
    own.buffers[i] = const_cast<std::byte*>(request.bytes(area).data());
    if (!segments_[i]) continue;
    offer.buffers[i] = segments_[i]->ticket();
    offer.offsets[i] = own.buffers[i] - segments_[i]->data();
  }
  const std::vector<Offer> offers = bootstrap.allgather_plain(offer);
  bootstrap.together([&] {
    for (const int rank : neighbours) map_neighbour(rank, offers[rank]);
  });
  if (heap != nullptr) {
    device_ =
        std::make_unique<DeviceSpace>(bootstrap, *heap, request, neighbours,
                                      DeviceSpace::Dimensions{tile_length_, dimensions.scratch, slots_});
  }
}

void Workspace::map_neighbour(int rank, const Offer& offer) {
  std::map<int, std::byte*> mapped;
  const auto map_once = [&](const Segment::Ticket& ticket) {
    std::byte*& base = mapped[ticket.descriptor];
    if (base == nullptr) base = mappings_.emplace_back(Segment::map(ticket)).data();
    return base;
  };
  View& view = views_[rank];
  view.arena = map_once(offer.arena);
  for (std::size_t i = 0; i < offer.buffers.size(); ++i) {
    if (offer.buffers[i]) view.buffers[i] = map_once(offer.buffers[i]) + offer.offsets[i];
  }
}

void Workspace::register_with(transport::Endpoint& endpoint) {
  regions_[index_of(Area::scratch)] = endpoint.register_memory({arena_->data(), arena_->size()});
  if (request_.layout) return;
  for (const Area area : {Area::input, Area::output}) {
    regions_[index_of(area)] = endpoint.register_memory(request_.bytes(area));
  }
}

Place Workspace::place(int rank, Region region) const {
  if (region.area == Area::none) return {};
  if (device_) return device_->place(rank, region);
  const std::size_t element = size_of(request_.type_of(region.area));
  if (region.area == Area::scratch)
    return {flag(rank).base + flag_bytes_ + region.offset * element, 0, slot_bytes_};
  std::byte* buffer = views_.at(rank).buffers[index_of(region.area)];
  return {buffer + region.offset * element, tile_length_ * element, 0, request_.layout ? buffer : nullptr};
}

}  // namespace fabmark::coll
