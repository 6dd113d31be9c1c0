#include "coll/runtime/workspace.hpp"

#include <variant>

#include "coll/lowering/device_steps.hpp"
#include "coll/runtime/segment_exchange.hpp"

namespace fabmark::coll {
namespace {

constexpr std::size_t scratch_index = index_of(Area::scratch);

/// Gives a bootstrap's waits one more thing to do, for as long as it lives.
class AlsoWhileWaiting {
 public:
  AlsoWhileWaiting(bootstrap::Bootstrap& bootstrap, const std::function<void()>& work)
      : hook_(bootstrap.wait_policy().while_waiting), earlier_(hook_) {
    hook_ = [this, work] {
      work();
      if (earlier_) earlier_();
    };
  }
  AlsoWhileWaiting(const AlsoWhileWaiting&) = delete;
  AlsoWhileWaiting& operator=(const AlsoWhileWaiting&) = delete;
  ~AlsoWhileWaiting() { hook_ = std::move(earlier_); }

 private:
  std::function<void()>& hook_;
  std::function<void()> earlier_;
};

}  // namespace

/// What a neighbour needs to map one area: the allocation that holds it, if any, and where in that it starts.
struct Workspace::Export {
  std::variant<std::monostate, Segment::IpcHandle, compute::Device::IpcHandle> handle;
  std::ptrdiff_t offset = 0;
};

Workspace::Workspace(Context& context, const Request& request, const AddressMap::Dimensions& dimensions,
                     const std::set<int>& neighbours, bool zero_copy)
    : rank_(context.bootstrap().rank()),
      request_(request),
      heap_(context.device_heap()),
      map_(request, dimensions) {
  auto& bootstrap = context.bootstrap();
  PerArea<Export> exports{};
  bootstrap.together([&] {
    allocate(context, zero_copy);
    for (std::size_t area = 0; area < exports.size(); ++area)
      exports[area] = export_of(area, !neighbours.empty());
  });
  try {
    map_neighbours(bootstrap, neighbours, exports);
  } catch (const Error& error) {
    if (!bootstrap.usable()) throw;
    throw BackendUnavailable(error.what());
  }
}

void Workspace::allocate(Context& context, bool zero_copy) {
  const auto control = std::make_shared<Segment>(map_.control_bytes());
  segments_[AddressMap::control] = control;
  own_[AddressMap::control] = {control->data(), control->size()};
  if (heap_ == nullptr) {
    segments_[scratch_index] = control;
    own_[scratch_index] = own_[AddressMap::control].subspan(map_.host_scratch_offset());
  } else if (map_.device_scratch_bytes() > 0) {
    device_scratch_ = heap_->allocate(map_.device_scratch_bytes());
    own_[scratch_index] = device_scratch_.bytes();
  }
  auto& bases = map_.bases[rank_];
  for (const std::size_t area : {AddressMap::control, scratch_index}) bases[area] = own_[area].data();
  for (const Area area : callers_areas) {
    const std::size_t i = index_of(area);
    own_[i] = request_.bytes(area);
    bases[i] = request_.data(area);
    if (zero_copy && !own_[i].empty()) segments_[i] = context.segment_of(own_[i]);
  }
}

Workspace::Export Workspace::export_of(std::size_t area, bool wanted) const {
  const std::byte* base = map_.bases.at(rank_)[area];
  if (segments_[area]) return {segments_[area]->ipc_handle(), base - segments_[area]->data()};
  if (heap_ == nullptr || own_[area].empty()) return {};
  const compute::Allocation& holder = heap_->holder_of(own_[area]);
  return wanted ? Export{heap_->device().ipc_handle(holder), base - holder.data()} : Export{};
}

void Workspace::map_neighbours(bootstrap::MpiBootstrap& bootstrap, const std::set<int>& neighbours,
                               const PerArea<Export>& exports) {
  std::vector<const Segment*> offered;
  for (const auto& segment : segments_) {
    if (segment) offered.push_back(segment.get());
  }
  std::optional<SegmentExchange> exchange;
  bootstrap.together([&] {
    if (!neighbours.empty()) exchange.emplace(offered);
  });
  const auto addresses =
      bootstrap.allgather_plain(exchange ? exchange->address() : SegmentExchange::Address{});
  const auto all_exports = bootstrap.allgather_plain(exports);

  // A rank that has mapped all that it needs goes on serving, until every rank has.
  const AlsoWhileWaiting serving(bootstrap, [&] {
    if (exchange) exchange->serve();
  });
  bootstrap.together([&] {
    for (const int rank : neighbours) {
      try {
        const bootstrap::Activity::Waiting waiting(bootstrap.activity());
        bootstrap.activity().set_awaited(rank);
        map_neighbour(rank, all_exports[rank], [&](const Segment::IpcHandle& handle) {
          return exchange->map(addresses[rank], handle, bootstrap.deadline(true));
        });
      } catch (const Error& error) {
        fail<FabricError>("hybrid cannot map the memory of {}: {}", bootstrap.name(rank), error.what());
      }
    }
  });
}

void Workspace::map_neighbour(int rank, const PerArea<Export>& exports,
                              const std::function<Pages(const Segment::IpcHandle&)>& map_segment) {
  // Areas may share an allocation, and CUDA lets a process map each only once.
  std::map<decltype(Export::handle), std::byte*> mapped{{std::monostate(), nullptr}};
  for (std::size_t area = 0; area < exports.size(); ++area) {
    const auto& [handle, offset] = exports[area];
    const auto [entry, is_new] = mapped.emplace(handle, nullptr);
    if (const auto* segment = std::get_if<Segment::IpcHandle>(&handle); is_new && segment != nullptr) {
      entry->second = host_mappings_.emplace_back(map_segment(*segment)).data();
    } else if (is_new) {
      entry->second =
          device_mappings_.emplace_back(heap_->device().map(std::get<compute::Device::IpcHandle>(handle)))
              .get();
    }
    map_.bases[rank][area] = entry->second + offset;
  }
}

void Workspace::learn_addresses(bootstrap::MpiBootstrap& bootstrap) {
  const std::vector all = bootstrap.allgather_plain(map_.bases.at(rank_));
  for (auto& [rank, bases] : map_.bases) {
    for (const Area area : callers_areas) bases[index_of(area)] = all[rank][index_of(area)];
  }
}

void Workspace::prepare(std::vector<InstructionList>& lists, Network* network) {
  const bool staged =
      network != nullptr && heap_ != nullptr && !network->provider().requirement().device_memory;
  std::size_t slot_bytes = 0;
  if (staged) {
    for (const InstructionList& list : lists) slot_bytes = std::max(slot_bytes, pinned_bytes_for(list));
    pinned_ = heap_->device().allocate_pinned(map_.slots() * slot_bytes);
    pinned_regions_ = network->register_memory(pinned_.bytes());
  } else if (network != nullptr) {
    const auto device = heap_ != nullptr ? std::optional(heap_->device().identity().ordinal) : std::nullopt;
    for (const Area area : {Area::input, Area::output, Area::scratch}) {
      // Arrays with gaps are packed into scratch before they are sent.
      if (request_.layout && area != Area::scratch) continue;
      const std::size_t i = index_of(area);
      map_.regions[i] = network->register_memory(own_[i], device);
    }
  }
  if (heap_ == nullptr) return;
  for (InstructionList& list : lists) {
    const StageIn stage_in = stage_side_by_side({pinned_.data(), 0, slot_bytes}, &pinned_regions_);
    list = move_to_device(std::move(list), staged ? stage_in : nullptr);
  }
}

}  // namespace fabmark::coll
