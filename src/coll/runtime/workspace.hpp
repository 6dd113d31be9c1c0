#pragma once

#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "coll/lowering/address_map.hpp"
#include "coll/runtime/context.hpp"

namespace fabmark::coll {

/// The memory that one plan works in, on the host or on a device: it allocates this rank's control block and
/// scratch, maps its neighbours' memory, and registers what libfabric will use.
class Workspace {
 public:
  /// All ranks together. The callers' buffers are mapped too if `zero_copy`. Throws BackendUnavailable on all
  /// ranks if any cannot map a neighbour.
  Workspace(Context& context, const Request& request, const AddressMap::Dimensions& dimensions,
            const std::set<int>& neighbours, bool zero_copy);

  const AddressMap& map() const { return map_; }

  /// All ranks together, for a single copy. Enters the neighbours' buffers in map(), at the addresses that
  /// they have in their own processes.
  void learn_addresses(bootstrap::MpiBootstrap& bootstrap);

  /// Makes instructions that are bound to map() ready to run: registers the memory of their messages and, on
  /// a device, rewrites them for it. `network` is null if they have no messages.
  void prepare(std::vector<InstructionList>& lists, Network* network);

 private:
  struct Export;

  void allocate(Context& context, bool zero_copy);
  Export export_of(std::size_t area, bool wanted) const;
  void map_neighbours(bootstrap::MpiBootstrap& bootstrap, const std::set<int>& neighbours,
                      const PerArea<Export>& exports);
  void map_neighbour(int rank, const PerArea<Export>& exports,
                     const std::function<Pages(const Segment::IpcHandle&)>& map_segment);

  int rank_;
  const Request& request_;
  DeviceHeap* heap_;
  PerArea<std::span<std::byte>> own_;
  PerArea<std::shared_ptr<Segment>> segments_;  // of the areas that neighbours map on the host
  compute::Allocation device_scratch_;
  compute::Allocation pinned_;
  std::vector<Pages> host_mappings_;
  std::vector<std::shared_ptr<std::byte>> device_mappings_;
  RailRegions pinned_regions_;
  AddressMap map_;  // last, so that its regions are closed before their memory is freed
};

}  // namespace fabmark::coll
