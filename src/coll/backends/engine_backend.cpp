// The `hybrid` and `fabric` back ends, which run fabmark's own algorithms on the engine. They differ only in
// how the ranks of one node reach each other.
#include "coll/backends/backend.hpp"
#include "coll/lowering/binder.hpp"
#include "coll/runtime/workspace.hpp"

namespace fabmark::coll {
namespace {

NetworkKind kind_of(const Network* network) {
  if (network == nullptr) return NetworkKind::none;
  if (network->provider().is_shared_memory()) return NetworkKind::shm;
  return network->provider().uses_kernel_sockets() ? NetworkKind::sockets : NetworkKind::other;
}

/// The ranks of a node cannot map each other's device memory, so `hybrid` has to work as `fabric` does.
bool lacks_ipc(const Context& context) {
  return context.device_heap() != nullptr && !context.device_heap()->has_ipc();
}

Tuning tuning_for(const Context& context, const Request& request, const Problem& problem,
                  const Network* network) {
  const bool on_device = context.device_heap() != nullptr;
  // An array with gaps is used in place only if all ranks have the same gaps and none needs libfabric, whose
  // messages are contiguous.
  const bool shared =
      request.shared_buffers && (!request.layout || (network == nullptr && request.same_gaps));
  const bool streams = should_stream(request, problem, context.topology().ranks(), context.cache_share(),
                                     request.options.backend == Backend::hybrid && !shared);
  PlanOptions options = request.options;
  if (lacks_ipc(context)) options.backend = Backend::fabric;
  return tune(problem, context.topology(), options,
              {.input_element_size = size_of(request.input.type),
               .shared_buffers = shared,
               .outgrows_cache = !on_device && streams,
               .on_device = on_device,
               .network = kind_of(network),
               .rails = network != nullptr ? network->rails() : 1,
               .choices = request.choices});
}

/// Whether instructions wait for a neighbour, take pushes, stream their stores and read through the kernel.
using Traits = std::array<std::int64_t, 4>;

Traits traits_of(const std::vector<InstructionList>& lists) {
  Traits any{};
  auto& [has_neighbours, pushes, streams, reads] = any;
  for (const InstructionList& list : lists) {
    if (list.accepts_pushes) pushes = 1;
    for (const Instruction& each : list.instructions) {
      if (std::holds_alternative<instruction::AwaitSignal>(each)) has_neighbours = 1;
      if (std::holds_alternative<instruction::Read>(each)) reads = 1;
      if (const auto* compute = std::get_if<instruction::Compute>(&each); compute && compute->streaming)
        streams = 1;
    }
  }
  return any;
}

/// What the instructions of all ranks really do. Not every collective can push, and not every result be
/// streamed.
Choices choices_in(const Traits& of_any_rank, const Tuning& tuning, bool on_device) {
  const auto [has_neighbours, pushes, streams, reads] = of_any_rank;
  Choices choices{.stores = Stores::ordinary};
  if (streams != 0) choices.stores = tuning.streaming ? Stores::streaming : Stores::mixed;
  if (has_neighbours == 0 || on_device || tuning.tiling.count == 0) return choices;
  if (tuning.zero_copy) {
    choices.direction = pushes != 0 ? Direction::push : Direction::pull;
  } else {
    choices.private_path = reads != 0 ? PrivatePath::single_copy : PrivatePath::bounce;
  }
  return choices;
}

/// A run must leave nothing queued in this process, since its caller may next block in MPI. Only shm has
/// handed an injected message over when the call returns; on other providers, only a completion says so.
Fabric fabric_of(const Network& network, std::size_t message_limit) {
  const transport::Provider& provider = network.provider();
  return {message_limit,
          provider.is_shared_memory() ? std::optional(provider.limits().inject) : std::nullopt};
}

/// "ipc" inside a node, "direct" or "staged" through libfabric, or one of each.
std::string device_path_of(const topo::Topology& topology, const Tuning& tuning, const Network* network) {
  if (topology.ranks() == 1) return "none";
  std::string path = tuning.shared_memory && topology.nodes() < topology.ranks() ? "ipc" : "";
  if (network != nullptr)
    append_item(path, "+", network->provider().requirement().device_memory ? "direct" : "staged");
  return path;
}

/// Drives the engine on the caller's thread.
class EngineBackend : public BackendInstance {
 public:
  EngineBackend(const BackendInputs& inputs, bool uses_network);

  void begin() override { engine_->begin(); }
  void commit(std::size_t tiles) override { engine_->commit(tiles); }
  RunStatus advance() override { return engine_->advance(); }
  void rebind() final { workspace_->rebind(); }
  void release_buffers() final { workspace_->release_buffers(); }
  int awaited() const override { return engine_->awaited(); }
  std::optional<std::uint64_t> network_bytes() const final { return engine_->network_bytes(); }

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
  int awaited() const override { return thread_->awaited(); }

 private:
  ProgressThread::Run run_;
  ProgressThread* thread_ = nullptr;
  std::uint32_t advances_seen_ = 0;
};

EngineBackend::EngineBackend(const BackendInputs& inputs, bool uses_network) : context_(inputs.context) {
  Context& context = inputs.context;
  const Request& request = inputs.request;
  auto& bootstrap = context.bootstrap();
  const int rank = bootstrap.rank();
  const topo::Topology& topology = context.topology();
  DeviceHeap* heap = context.device_heap();
  Network* network = uses_network ? &context.network() : nullptr;
  Tuning tuning = tuning_for(context, request, inputs.problem, network);
  const std::string refusal = tuning.single_copy ? context.single_copy().refusal() : "";
  if (!refusal.empty()) tuning.single_copy = false;

  std::vector<RankSchedules> tiles = schedule_tiles(inputs.problem, topology, tuning, rank);
  const RankSchedule& full = tiles.front().at(rank);
  const RankSchedule& last = tiles.back().at(rank);
  std::set<int> neighbours = full.neighbours;
  neighbours.insert(last.neighbours.begin(), last.neighbours.end());
  const std::size_t messages = std::max(full.messages, last.messages);
  std::size_t message_limit = TiB;
  std::size_t room = tuning.depth;
  if (uses_network) {
    const transport::ProviderLimits limits = network->limits();
    message_limit = std::min<std::size_t>(limits.message, message_limit);
    if (messages > 0)
      room = std::min(limits.receive_queue, limits.transmit_queue) / messages * network->rails();
  }
  // Minima are negated, so that one MPI_MAX reduces all three.
  std::array agreed{static_cast<std::int64_t>(std::max(full.scratch, last.scratch)),
                    -static_cast<std::int64_t>(choose_depth(tuning, room)),
                    -static_cast<std::int64_t>(message_limit)};
  bootstrap.reduce(agreed, MPI_MAX);
  const AddressMap::Dimensions dimensions{.tiling = tuning.tiling,
                                          .scratch = static_cast<std::size_t>(agreed[0]),
                                          .depth = static_cast<std::size_t>(-agreed[1]),
                                          .on_device = heap != nullptr};
  const Fabric fabric = uses_network ? fabric_of(*network, static_cast<std::size_t>(-agreed[2])) : Fabric{};
  if (tuning.shared_memory && topology.nodes() < topology.ranks()) context.open_neighbour_heaps();
  const BufferAccess of_ordinary_memory = tuning.single_copy ? BufferAccess::single_copy : BufferAccess::none;
  workspace_.emplace(context, request, dimensions, neighbours,
                     tuning.zero_copy ? BufferAccess::zero_copy : of_ordinary_memory);

  Engine::Setup setup{.rank = rank,
                      .plan_number = context.next_plan_number(),
                      .tiles = tuning.tiling.tiles(),
                      .tile_length = tuning.tiling.length,
                      .depth = dimensions.depth,
                      .across_gaps = request.layout && tuning.zero_copy,
                      .threads = choose_threads(inputs.problem, request.options.progress, context.threads()),
                      .network = network,
                      .device = heap != nullptr ? &heap->device() : nullptr,
                      .single_copy = tuning.single_copy ? &context.single_copy() : nullptr,
                      .locate = [this](int neighbour) { workspace_->locate(neighbour); }};
  Traits traits{};
  bootstrap.together(
      [&] {
        workspace_->find_neighbours();
        for (RankSchedules& tile : tiles) {
          setup.lists.push_back(bind(tile, {rank, request, topology, tuning, workspace_->map(), fabric}));
          tile.clear();  // makes room for the next tile's instructions, which matters in a large job
        }
        workspace_->prepare(setup.lists, messages > 0 ? network : nullptr);
        traits = traits_of(setup.lists);
        engine_.emplace(std::move(setup), request, workspace_->map());
      },
      traits);
  Choices choices = choices_in(traits, tuning, heap != nullptr);
  choices.tile_bytes = tuning.tiling.length * size_of(request.input.type);
  description_ = {.tiling = tuning.tiling,
                  .algorithm = tuning.algorithm,
                  .progress = request.options.progress,
                  .provider = uses_network ? network->provider().name() : "",
                  .device_path = device_path_of(topology, tuning, network),
                  .scratch_bytes = workspace_->map().control_bytes(),
                  .choices = choices};
  if (!refusal.empty()) description_.note = "bounced, as a single copy is refused: " + refusal;
  if (lacks_ipc(context)) {
    description_.note =
        "staged through host memory, as the ranks of a node cannot map each other's GPU memory: " +
        heap->ipc_error();
  }
}

std::unique_ptr<BackendInstance> on_engine(const BackendInputs& inputs, bool uses_network) {
  if (inputs.request.options.progress == Progress::server)
    return std::make_unique<ThreadedEngineBackend>(inputs, uses_network);
  return std::make_unique<EngineBackend>(inputs, uses_network);
}

}  // namespace

std::unique_ptr<BackendInstance> make_hybrid_backend(const BackendInputs& inputs) {
  return on_engine(inputs, inputs.context.topology().nodes() > 1 || lacks_ipc(inputs.context));
}

std::unique_ptr<BackendInstance> make_fabric_backend(const BackendInputs& inputs) {
  return on_engine(inputs, true);
}

}  // namespace fabmark::coll
