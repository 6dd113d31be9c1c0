#include "coll/select/rules.hpp"

#include <algorithm>

#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {
namespace {

NetworkKind kind_of(const Network* network) {
  if (network == nullptr) return NetworkKind::none;
  if (network->provider().is_shared_memory()) return NetworkKind::shm;
  return network->provider().uses_kernel_sockets() ? NetworkKind::sockets : NetworkKind::other;
}

/// Rounding a tile to whole elements, or down to the block, does not change its source.
void set_tiling(Decision& decision, const ValidRequest& request, const Tiling& by_rule) {
  const std::size_t element = size_of(request.input.type);
  const std::size_t given = decision.choices.tile_bytes;
  decision.strategy.tiling = given != 0 ? Tiling::of(request.problem.count, given / element) : by_rule;
  decision.choices.tile_bytes = decision.strategy.tiling.length_of(0) * element;
  if (given == 0) decision.sources.tile = Source::rule;
}

/// MPI chooses the algorithm. The only kernel that can gain from streaming is add-first's add.
void complete_for_mpi(Decision& decision, const Context& context, const ValidRequest& request) {
  const Problem& problem = request.problem;
  const bool on_device = context.device_heap() != nullptr;
  const bool streams = !on_device && request.collective == Collective::add_first &&
                       should_stream(request, context.topology().ranks(), context.cache_share(), false);
  decision.strategy.stores = streams ? Stores::streaming : Stores::ordinary;
  decision.strategy.tiling = Tiling::of(problem.count, problem.count);
  Choices possible{.stores = decision.strategy.stores};
  if (decision.choices.tile_bytes != 0 && has_mpi_tiles(request.collective, request.mpi_call) && !on_device &&
      !request.layout && problem.counts == nullptr) {
    set_tiling(decision, request, {});
    possible.tile_bytes = decision.choices.tile_bytes;
  }
  decision.offer(possible, Source::rule);
  decision.settle_on(possible);
  if (on_device) decision.device_path = "staged";
}

/// Decides which ranks talk through shared memory and which through libfabric, and opens that if any do.
DataPaths choose_paths(Decision& decision, Context& context, const ValidRequest& request) {
  const topo::Topology& topology = context.topology();
  const DeviceHeap* heap = context.device_heap();
  const bool lacks_ipc = heap != nullptr && !heap->has_ipc();
  if (lacks_ipc) {
    decision.fallback =
        "staged through host memory, as the ranks of a node cannot map each other's GPU memory: " +
        heap->ipc_error();
  }
  const bool shared_memory = request.options.backend == Backend::hybrid && !lacks_ipc;
  decision.strategy.shared_memory = shared_memory;
  Network* network = decision.network = !shared_memory || topology.nodes() > 1 ? &context.network() : nullptr;
  if (heap != nullptr) {
    if (shared_memory && topology.nodes() < topology.ranks()) decision.device_path = "ipc";
    if (network != nullptr)
      append_item(decision.device_path, "+",
                  network->provider().requirement().device_memory ? "direct" : "staged");
    if (topology.ranks() == 1) decision.device_path = "none";
  }

  // An array with gaps is used in place only if all ranks have the same gaps and none needs libfabric, whose
  // messages are contiguous.
  const bool in_reach =
      request.shared_buffers && (!request.layout || (network == nullptr && request.same_gaps));
  const bool is_long = request.problem.count * request.problem.element_size > bounce_limit;
  decision.strategy.zero_copy = shared_memory && (heap != nullptr || (in_reach && is_long));
  return {.network = kind_of(network),
          .rails = network != nullptr ? network->rails() : 1,
          .on_device = heap != nullptr,
          .zero_copy = decision.strategy.zero_copy,
          .outgrows_cache = heap == nullptr && should_stream(request, topology.ranks(), context.cache_share(),
                                                             shared_memory && !in_reach)};
}

void choose_strategy(Decision& decision, Context& context, const ValidRequest& request,
                     const DataPaths& paths) {
  const Problem& problem = request.problem;
  const Choices& choices = decision.choices;
  Strategy& strategy = decision.strategy;
  decision.offer({.direction = choose_direction(problem, context.topology()),
                  .stores = paths.outgrows_cache ? Stores::streaming : Stores::ordinary,
                  .private_path = PrivatePath::bounce,
                  .algorithm = choose_algorithm(problem, context.topology(),
                                                strategy.shared_memory ? Backend::hybrid : Backend::fabric)},
                 Source::rule);
  strategy.algorithm = choices.algorithm;
  set_tiling(decision, request, choose_tiling(problem, context.topology(), strategy.algorithm, paths));
  strategy.pulls = strategy.zero_copy && choices.direction == Direction::pull;
  if (paths.on_device || problem.packed) return;

  strategy.stores = *choices.stores;
  strategy.streams_sent = strategy.stores == Stores::streaming && paths.network == NetworkKind::shm;
  if (strategy.shared_memory && !request.shared_buffers && choices.private_path == PrivatePath::single_copy) {
    const std::string& refusal = context.single_copy().refusal();
    strategy.single_copy = refusal.empty();
    if (!strategy.single_copy) decision.fallback = "bounced, as a single copy is refused: " + refusal;
  }
}

/// Schedules this rank's steps. In one message the ranks then agree on the limits that all must keep, and
/// learn which of the choices the steps of any rank use. It returns those.
Choices schedule_and_agree(Decision& decision, Context& context, const Problem& problem,
                           const DataPaths& paths) {
  Strategy& strategy = decision.strategy;
  RankSchedule& schedule = decision.schedule =
      schedule_rank(problem, context.topology(), strategy, context.bootstrap().rank());
  std::size_t message_limit = TiB;
  std::size_t room = SIZE_MAX;  // the tiles whose messages fit in the provider's queues
  if (decision.network != nullptr) {
    const transport::ProviderLimits limits = decision.network->limits();
    message_limit = std::min<std::size_t>(limits.message, message_limit);
    if (schedule.messages > 0)
      room = std::min(limits.receive_queue, limits.transmit_queue) / schedule.messages * paths.rails;
    // A run must leave nothing queued in this process, since its caller may next block in MPI. Only shm has
    // handed an injected message over when the call returns; elsewhere, only a completion says so.
    if (paths.network == NetworkKind::shm) decision.fabric.inject_limit = limits.inject;
  }

  // Minima are negated, so that one MPI_MAX reduces all.
  std::array<std::int64_t, 7> agreed{
      static_cast<std::int64_t>(schedule.scratch),
      -static_cast<std::int64_t>(choose_depth(problem, strategy.tiling, paths, room)),
      -static_cast<std::int64_t>(message_limit),
      std::ssize(schedule.neighbours),
      schedule.pushes,
      schedule.reads,
      schedule.streams};
  context.bootstrap().reduce(agreed, MPI_MAX);
  const auto [scratch, minus_depth, minus_message_limit, neighbours, pushes, reads, streams] = agreed;
  schedule.scratch = static_cast<std::size_t>(scratch);
  strategy.depth = static_cast<std::size_t>(-minus_depth);
  decision.fabric.message_limit = static_cast<std::size_t>(-minus_message_limit);

  Choices possible{.stores = streams != 0 ? strategy.stores : Stores::ordinary,
                   .tile_bytes = decision.choices.tile_bytes,
                   .algorithm = strategy.algorithm};
  if (neighbours > 0 && !paths.on_device && problem.count > 0) {
    if (strategy.zero_copy) possible.direction = pushes != 0 ? Direction::push : Direction::pull;
    if (!strategy.zero_copy)
      possible.private_path = reads != 0 ? PrivatePath::single_copy : PrivatePath::bounce;
  }
  return possible;
}

/// How much scratch a tile needs is known only from its schedule. Returns whether the tiles had to change.
bool fit_scratch(Decision& decision, const ValidRequest& request, const DataPaths& paths) {
  Strategy& strategy = decision.strategy;
  if (paths.on_device || decision.sources.tile == Source::caller || decision.sources.tile == Source::table)
    return false;
  const AddressMap memory(request, {strategy.tiling, decision.schedule.scratch, strategy.depth, false});
  const Tiling shorter = shorten_tiles(request.problem, strategy.tiling, paths.rails, memory.control_bytes());
  if (shorter.length == strategy.tiling.length) return false;
  decision.choices.tile_bytes = 0;
  set_tiling(decision, request, shorter);
  return true;
}

}  // namespace

Decision complete_by_rule(Decision decision, Context& context, const ValidRequest& request) {
  if (request.options.backend == Backend::mpi) {
    complete_for_mpi(decision, context, request);
  } else {
    const DataPaths paths = choose_paths(decision, context, request);
    choose_strategy(decision, context, request, paths);
    Choices possible = schedule_and_agree(decision, context, request.problem, paths);
    while (fit_scratch(decision, request, paths))
      possible = schedule_and_agree(decision, context, request.problem, paths);
    decision.settle_on(possible);
  }
  return decision;
}

}  // namespace fabmark::coll
