#include "coll/runtime/device_space.hpp"

#include <algorithm>

#include "coll/lowering/device_steps.hpp"
#include "util/units.hpp"

namespace fabmark::coll {

DeviceSpace::DeviceSpace(bootstrap::MpiBootstrap& bootstrap, DeviceHeap& heap, const Request& request,
                         const std::set<int>& neighbours, Dimensions dimensions)
    : device_(heap.device()),
      request_(request),
      dimensions_(dimensions),
      slot_bytes_(round_up(dimensions.scratch * size_of(request.type_of(Area::scratch)), device_alignment)) {
  struct Offer {
    compute::Device::Ticket ticket;
    std::ptrdiff_t offset = -1;
  };
  std::array<Offer, areas> own{};
  bootstrap.together([&] {
    if (slot_bytes_ > 0) scratch_ = heap.allocate(dimensions.slots * slot_bytes_);
    for (const Area area : {Area::input, Area::addend, Area::output, Area::scratch}) {
      const std::span<const std::byte> bytes = area == Area::scratch ? scratch_.bytes() : request.bytes(area);
      views_[bootstrap.rank()][index_of(area)] = const_cast<std::byte*>(bytes.data());
      if (bytes.empty()) continue;
      const compute::Allocation& holder = heap.holder_of(bytes);
      if (!neighbours.empty()) own[index_of(area)] = {device_.ticket(holder), bytes.data() - holder.data()};
    }
  });

  const auto offers = bootstrap.allgather_plain(own);
  bootstrap.together([&] {
    for (const int rank : neighbours) {
      std::transform(offers[rank].begin(), offers[rank].end(), views_[rank].begin(),
                     [&](const Offer& offer) -> std::byte* {
                       if (offer.offset < 0) return nullptr;
                       std::shared_ptr<std::byte>& base = mappings_[offer.ticket];
                       if (!base) base = device_.map(offer.ticket);
                       return base.get() + offer.offset;
                     });
    }
  });
}

Place DeviceSpace::place(int rank, Region region) const {
  const std::size_t element = size_of(request_.type_of(region.area));
  std::byte* first = views_.at(rank)[index_of(region.area)] + region.offset * element;
  if (region.area == Area::scratch) return {first, 0, slot_bytes_};
  return {first, dimensions_.tile_length * element, 0};
}

void DeviceSpace::adopt(std::vector<Program>& programs, transport::Endpoint* endpoint) {
  std::optional<PinnedTiles> tiles;
  if (endpoint != nullptr && endpoint->provider().requirement().device_memory) {
    for (const Area area : {Area::input, Area::output, Area::scratch}) {
      regions_[index_of(area)] =
          endpoint->register_memory(area == Area::scratch ? scratch_.bytes() : request_.bytes(area),
                                    transport::Access::local, device_.identity().ordinal);
    }
  } else if (endpoint != nullptr) {
    std::size_t slot_bytes = 0;
    for (const Program& program : programs) slot_bytes = std::max(slot_bytes, pinned_bytes_for(program));
    pinned_ = device_.allocate_pinned(dimensions_.slots * slot_bytes);
    pinned_region_ = endpoint->register_memory(pinned_.bytes());
    tiles = {{pinned_.data(), 0, slot_bytes}, &pinned_region_};
  }
  for (Program& program : programs) program = move_to_device(std::move(program), tiles);
}

}  // namespace fabmark::coll
