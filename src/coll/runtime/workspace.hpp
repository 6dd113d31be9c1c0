#pragma once

#include <memory>
#include <set>
#include <vector>

#include "coll/lowering/address_map.hpp"
#include "coll/runtime/context.hpp"
#include "coll/runtime/control_block.hpp"

namespace fabmark::coll {

/// What a rank's neighbours do with its caller's buffers.
enum class BufferAccess { none, zero_copy, single_copy };

/// The memory that one plan works in, on the host or on a device: it allocates this rank's control block and
/// scratch, finds its neighbours' memory, and registers what libfabric will use.
class Workspace {
 public:
  /// All ranks together, and each is among its neighbours' neighbours. If any has one, the context must have
  /// opened their heaps. Throws BackendUnavailable on all ranks if any cannot map a neighbour's device.
  Workspace(Context& context, const ValidRequest& request, const AddressMap::Dimensions& dimensions,
            const std::set<int>& neighbours, BufferAccess access);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  /// Enters the neighbours' memory in map(). All ranks must have done so before any runs or rebinds.
  void find_neighbours();

  const AddressMap& map() const { return map_; }
  const Addresses& addresses() const { return addresses_; }

  /// Makes instructions that are bound to map() ready to run: registers the memory of their messages and, on
  /// a device, rewrites them for it. `network` is null if they have no messages.
  void prepare(std::vector<InstructionList>& lists, Network* network);

  /// Between runs, on the host. Moves this rank to other buffers, or throws and changes nothing.
  void rebind(const Addresses& to);

  /// Between runs. Forgets the caller's buffers until the next rebind(), so that they can be freed.
  void release_buffers();

  /// Within a run that a neighbour has begun too. Moves its addresses to wherever its buffers are now.
  void locate(int rank);

 private:
  struct LetGo {
    void operator()(ControlHeader* header) const { ControlBlock::let_go(*header); }
  };
  struct Neighbour {
    NeighbourHeap* heap;
    BufferLocation control;
    std::unique_ptr<ControlHeader, LetGo> header;
    BufferLocations located;
  };

  void allocate(std::size_t neighbours);
  void publish_buffers();
  RailRegions register_memory(std::span<std::byte> memory) const;
  void register_buffers(const Addresses& at);
  static std::byte* address_of(const Neighbour& neighbour, const BufferLocation& location);
  void map_device_memory(const std::set<int>& neighbours);

  Context& context_;
  int rank_;
  const ValidRequest& request_;
  Addresses addresses_;
  BufferAccess access_;
  DeviceHeap* device_heap_;
  Network* registers_with_ = nullptr;  // null unless the provider needs the caller's buffers registered
  std::optional<ControlBlock> control_;
  std::span<std::byte> scratch_;
  PerArea<std::shared_ptr<Segment>> segments_;  // of the buffers that neighbours use in place
  std::map<int, Neighbour> neighbours_;
  compute::Allocation device_scratch_;
  compute::Allocation pinned_;
  std::vector<std::shared_ptr<std::byte>> device_mappings_;
  RailRegions pinned_regions_;
  AddressMap map_;  // last, so that its regions are closed before their memory is freed
};

}  // namespace fabmark::coll
