// The `hybrid` and `fabric` back ends, which run fabmark's own algorithms on the engine. They differ only in
// their decisions, which say how the ranks of one node reach each other.
#include "coll/backends/backend.hpp"
#include "coll/lowering/binder.hpp"
#include "coll/runtime/workspace.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {
namespace {

/// Drives the engine on the caller's thread.
class EngineBackend : public BackendInstance {
 public:
  explicit EngineBackend(BackendInputs& inputs);

  void begin() override { engine_->begin(); }
  void commit(std::size_t tiles) override { engine_->commit(tiles); }
  RunStatus advance() override { return engine_->advance(); }
  void rebind(const Addresses& to) final { workspace_->rebind(to); }
  void release_buffers() final { workspace_->release_buffers(); }
  bootstrap::Awaited awaited() const override { return engine_->awaited(); }
  std::optional<std::uint64_t> network_bytes() const final { return engine_->network_bytes(); }
  std::size_t scratch_bytes() const final { return workspace_->map().control_bytes(); }

 protected:
  Context& context_;
  std::optional<Workspace> workspace_;
  std::optional<Engine> engine_;
};

/// Leaves the engine to the communicator's progress thread.
class ThreadedEngineBackend final : public EngineBackend {
 public:
  using EngineBackend::EngineBackend;

  void begin() override {
    thread_ = &context_.progress_thread();
    run_.engine = &*engine_;
    thread_->begin(run_);
  }
  void commit(std::size_t tiles) override { thread_->commit(run_, tiles); }
  RunStatus advance() override { return thread_->status(run_, advances_seen_); }
  bootstrap::Awaited awaited() const override { return thread_->awaited(); }

 private:
  ProgressThread::Run run_;
  ProgressThread* thread_ = nullptr;
  std::uint32_t advances_seen_ = 0;
};

EngineBackend::EngineBackend(BackendInputs& inputs) : context_(inputs.context) {
  auto& [context, request, decision, schedule] = inputs;
  const Strategy& strategy = decision.strategy;
  const topo::Topology& topology = context.topology();
  DeviceHeap* heap = context.device_heap();
  if (strategy.shared_memory && topology.nodes() < topology.ranks()) context.open_neighbour_heaps();
  const BufferAccess of_ordinary_memory =
      strategy.single_copy ? BufferAccess::single_copy : BufferAccess::none;
  workspace_.emplace(
      context, request,
      AddressMap::Dimensions{strategy.tiling, schedule.scratch, strategy.depth, heap != nullptr},
      schedule.neighbours, strategy.zero_copy ? BufferAccess::zero_copy : of_ordinary_memory);

  Engine::Setup setup{.rank = context.bootstrap().rank(),
                      .plan_number = context.next_plan_number(),
                      .tiles = strategy.tiling.tiles(),
                      .tile_length = strategy.tiling.length,
                      .depth = strategy.depth,
                      .across_gaps = request.layout && strategy.zero_copy,
                      .threads = choose_threads(request.problem, request.options.progress, context.threads()),
                      .network = decision.network,
                      .device = heap != nullptr ? &heap->device() : nullptr,
                      .single_copy = strategy.single_copy ? &context.single_copy() : nullptr,
                      .locate = [this](int neighbour) { workspace_->locate(neighbour); }};
  const Binding binding{setup.rank, request, topology, strategy, workspace_->map(), decision.fabric};
  context.bootstrap().together([&] {
    workspace_->find_neighbours();
    for (TileSteps& tile : inputs.schedule.tiles) {
      setup.lists.push_back(coll::bind(tile, binding));
      tile.clear();  // makes room for the next tile's instructions, which matters in a large job
    }
    workspace_->prepare(setup.lists, inputs.schedule.messages > 0 ? setup.network : nullptr);
    engine_.emplace(std::move(setup), inputs.request.layout, workspace_->addresses(), workspace_->map());
  });
}

}  // namespace

std::unique_ptr<BackendInstance> make_hybrid_backend(BackendInputs& inputs) {
  if (inputs.request.options.progress == Progress::server)
    return std::make_unique<ThreadedEngineBackend>(inputs);
  return std::make_unique<EngineBackend>(inputs);
}

std::unique_ptr<BackendInstance> make_fabric_backend(BackendInputs& inputs) {
  return make_hybrid_backend(inputs);
}

}  // namespace fabmark::coll
