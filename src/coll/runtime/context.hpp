#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "bootstrap/mpi_bootstrap.hpp"
#include "coll/request/request.hpp"
#include "coll/runtime/device_heap.hpp"
#include "coll/runtime/network.hpp"
#include "coll/runtime/progress_thread.hpp"
#include "coll/runtime/segment.hpp"
#include "coll/runtime/single_copy.hpp"
#include "coll/tuning/table.hpp"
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

/// The plans that share one measurement of their choices.
struct PlanClass {
  Collective collective;
  Algorithm algorithm;
  int size_class;  ///< the bits in the number of a block's bytes
  bool shared_buffers;
  bool in_place;
  Choices fixed;

  auto operator<=>(const PlanClass&) const = default;
};

/// What a Communicator and its plans share. It is destroyed with the last of them.
class Context {
 public:
  Context(MPI_Comm ranks, CommunicatorOptions options, bootstrap::Routing routing = bootstrap::Routing::any);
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

  /// Opened by the first plan that needs it, on all ranks together.
  Network& network();
  const Network* network_if_open() const { return network_.get(); }

  /// Tried out by the first plan that needs it, on all ranks together.
  const SingleCopy& single_copy();

  /// What all later plans take as given. Every rank must set the same.
  Choices& fixed_choices() { return fixed_choices_; }
  std::map<PlanClass, Choices>& measured_choices() { return measured_choices_; }

  /// Empty until the first plan that needs it has read it.
  std::optional<TuningTable>& tuning_table() { return tuning_table_; }

  ProgressThread& progress_thread();

  /// Null unless it may be inside libfabric now.
  ProgressThread* busy_progress_thread() const {
    return state_ == State::running ? progress_thread_.get() : nullptr;
  }

  /// All ranks together, before the first plan. The buffers of every plan must then come from device_heap().
  void use_device(const compute::DeviceOptions& options);
  DeviceHeap* device_heap() const { return device_heap_.get(); }

  std::shared_ptr<std::byte> allocate(std::size_t bytes);

  /// The segment from allocate() that holds all of `memory`, if one does.
  std::shared_ptr<Segment> segment_of(std::span<const std::byte> memory) const;

  /// Whether all of this rank's buffers come from allocate().
  bool shares_buffers(const Request& request) const;

  std::uint64_t next_plan_number() { return 1 + plans_++ % Rail::plan_numbers; }

  /// Throws unless a run could start now.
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
  bool oversubscribed_;
  compute::Threads threads_;
  std::map<const std::byte*, std::weak_ptr<Segment>> segments_;
  std::uint64_t allocations_ = 0;
  std::uint64_t plans_ = 0;
  State state_ = State::idle;
  Choices fixed_choices_;
  std::map<PlanClass, Choices> measured_choices_;
  std::optional<TuningTable> tuning_table_;
  std::optional<SingleCopy> single_copy_;
  std::unique_ptr<DeviceHeap> device_heap_;
  std::unique_ptr<Network> network_;
  std::unique_ptr<ProgressThread> progress_thread_;
};

}  // namespace fabmark::coll
