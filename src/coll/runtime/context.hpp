#pragma once

#include <memory>
#include <optional>
#include <span>

#include "bootstrap/mpi_bootstrap.hpp"
#include "coll/runtime/device_heap.hpp"
#include "coll/runtime/neighbour_heaps.hpp"
#include "coll/runtime/network.hpp"
#include "coll/runtime/progress_thread.hpp"
#include "coll/runtime/single_copy.hpp"
#include "compute/cpu/threads.hpp"
#include "fabmark/error.hpp"
#include "fabmark/options.hpp"
#include "topo/placement.hpp"

namespace fabmark::coll {

/// A back end cannot work between these ranks. All of them get this error, and other back ends may still
/// work.
class BackendUnavailable : public FabricError {
 public:
  using FabricError::FabricError;
};

/// Runs `work`, in which all ranks fail together or none does, and turns its error into a BackendUnavailable.
void unavailable_on_error(const bootstrap::MpiBootstrap& bootstrap, const std::function<void()>& work);

/// All ranks together.
topo::Placement find_placement(bootstrap::MpiBootstrap& bootstrap);

/// The ranks of a communicator, where they run, and the endpoints, memory and thread that its plans share.
class Context {
 public:
  /// Without a `placement`, it knows of no other ranks on the machine than these. The bootstrap
  /// explains `routing` and `members`.
  Context(MPI_Comm ranks, CommunicatorOptions options, bootstrap::Routing routing = bootstrap::Routing::any,
          std::optional<topo::Placement> placement = std::nullopt,
          std::vector<bootstrap::Member> members = {});
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  bootstrap::MpiBootstrap& bootstrap() { return bootstrap_; }
  const CommunicatorOptions& options() const { return options_; }
  const topo::Placement& placement() const { return placement_; }
  const compute::Threads& threads() const { return threads_; }

  /// The real topology, or the one that the options impose.
  const topo::Topology& topology() const {
    return imposed_topology_ ? *imposed_topology_ : placement_.topology;
  }

  /// Whether, anywhere in the job, ranks outnumber their cores.
  bool oversubscribed() const { return oversubscribed_; }

  /// The most of the last-level cache that any rank has to itself.
  std::size_t cache_share() const { return cache_share_; }

  /// The ranks of this one's node, in topology().
  const std::vector<int>& node() const { return topology().node(topology().node_of(bootstrap_.rank())); }

  /// All ranks together, before a plan uses neighbour_heap(). Throws BackendUnavailable on all if one cannot.
  void open_neighbour_heaps();
  NeighbourHeap& neighbour_heap(int rank) const { return *neighbour_heaps_.value().at(rank); }

  /// Opened by the first plan that needs it, on all ranks together.
  Network& network();
  const Network* network_if_open() const { return network_.get(); }

  /// Tried out by the first plan that needs it, on all ranks together.
  const SingleCopy& single_copy();

  ProgressThread& progress_thread();
  ProgressThread* progress_thread_if_started() const { return progress_thread_.get(); }

  /// A run calls these at every poll, unless its wait for another rank is very short.
  Hooks<> while_waiting;

  /// All ranks together, before the first plan. The buffers of every plan must then come from device_heap().
  void use_device(const compute::DeviceOptions& options);
  DeviceHeap* device_heap() const { return device_heap_.get(); }

  /// From the SharedHeap, so that it serves every communicator of the process.
  std::shared_ptr<std::byte> allocate(std::size_t bytes);

  std::uint64_t next_plan_number() { return 1 + plans_++ % Rail::plan_numbers; }

  bool broken() const { return state_ == State::broken; }
  void require_unbroken() const {
    if (broken()) fail_not_idle();
  }

  /// Throws while a run that prepare() has started is under way, and once any run has been abandoned.
  void require_idle() const {
    if (state_ != State::idle) [[unlikely]]
      fail_not_idle();
  }
  void begin_run() { state_ = State::running; }
  void end_run() { state_ = State::idle; }

  /// Stops the progress thread and closes the endpoint for good, as both may use an unfinished run's buffers.
  void abandon_run();

 private:
  enum class State { idle, running, broken };

  [[noreturn]] void fail_not_idle() const;

  CommunicatorOptions options_;
  bootstrap::MpiBootstrap bootstrap_;
  topo::Placement placement_;
  std::optional<topo::Topology> imposed_topology_;
  bool oversubscribed_ = false;
  std::size_t cache_share_ = 0;
  compute::Threads threads_;
  std::optional<NeighbourHeaps> neighbour_heaps_;
  std::uint64_t allocations_ = 0;
  std::uint64_t plans_ = 0;
  State state_ = State::idle;
  std::optional<SingleCopy> single_copy_;
  std::unique_ptr<DeviceHeap> device_heap_;
  std::unique_ptr<Network> network_;
  std::unique_ptr<ProgressThread> progress_thread_;
};

}  // namespace fabmark::coll
