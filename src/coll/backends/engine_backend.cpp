#include "coll/backends/engine_backend.hpp"

#include <bit>

#include "coll/lowering/binder.hpp"
#include "util/units.hpp"

namespace fabmark::coll {
namespace {

bool same_on_all_ranks(bootstrap::MpiBootstrap& bootstrap, const Layout& layout) {
  const std::string_view runs(reinterpret_cast<const char*>(layout.runs().data()),
                              layout.runs().size_bytes());
  const auto hash = static_cast<std::int64_t>(std::hash<std::string_view>()(runs));
  const std::array own{hash, ~hash, layout.extent(), ~layout.extent()};
  std::array highest = own;
  bootstrap.reduce(highest, MPI_MAX);
  return highest == own;
}

/// Empty unless every buffer of every rank lies in a segment. A neighbour can use one with gaps only if it
/// has the same, and no message can.
std::optional<Segments> shared_segments(detail::Context& context, const Request& request, bool uses_network) {
  Segments segments;
  bool shared =
      context.device_heap() == nullptr &&
      (!request.layout || (!uses_network && same_on_all_ranks(context.bootstrap(), *request.layout)));
  auto* segment = segments.begin();
  for (const auto area : {Area::input, Area::addend, Area::output}) {
    if (shared && !request.bytes(area).empty()) {
      *segment = context.segment_of(request.footprint(area));
      shared = *segment != nullptr;
    }
    ++segment;
  }
  return context.bootstrap().all(shared) ? std::optional(segments) : std::nullopt;
}

RankSchedules draft_tile(Problem problem, std::size_t length, const topo::Topology& topology,
                         const Tuning& tuning, int rank) {
  problem.length = length;
  problem.fuses_sends = tuning.through_memory;
  problem.packed = problem.packed && !tuning.direct;
  RankSchedules drafts;
  for (const ScheduledStep& line :
       drafts.try_emplace(rank, problem, topology, tuning, rank).first->second.lines) {
    if (line.local) drafts.try_emplace(line.peer, problem, topology, tuning, line.peer);
  }
  return drafts;
}

/// What this rank's drafts ask for.
struct Needs {
  std::size_t scratch = 0;
  std::size_t messages = 0;  ///< the receives or the sends of one tile, whichever are more
  std::set<int> neighbours;

  void add(const RankSchedule& draft) {
    std::size_t sends = 0;
    std::size_t receives = 0;
    for (const ScheduledStep& line : draft.lines) {
      if (line.local) neighbours.insert(line.peer);
      if (!line.local && line.peer != nobody) ++(line.sends() ? sends : receives);
    }
    messages = std::max({messages, sends, receives});
    scratch = std::max(scratch, draft.scratch);
  }
};

/// Several lanes only if all their messages fit in the provider's queues at once.
std::size_t lanes_for(std::size_t tiles, const Needs& needs, const Tuning& tuning, Network* network) {
  std::size_t lanes = std::min(tuning.lanes, std::bit_ceil(tiles));
  if (needs.messages > 0) {
    const transport::ProviderLimits& limits = network->endpoint().limits();
    lanes = std::min(lanes, std::min(limits.receive_queue, limits.transmit_queue) / needs.messages);
  }
  return std::bit_floor(std::max<std::size_t>(lanes, 1));
}

/// The size of the whole block decides whether threads pay. They then share every pass that is worth a fork.
compute::Threads threads_for(const Request& request, const Problem& problem, compute::Threads threads) {
  // Threads that the server started would inherit its one core.
  if (request.options.progress == Progress::server) return {};
  if (threads.share(problem.count * problem.element_size))
    threads.threshold = std::min(threads.threshold, 128 * KiB);
  return threads;
}

}  // namespace

Pipeline::Pipeline(detail::Context& context, const Request& request, const Problem& problem) {
  bootstrap::MpiBootstrap& bootstrap = context.bootstrap();
  const topo::Topology& topology = context.topology();
  DeviceHeap* heap = context.device_heap();
  uses_network = request.options.backend == Backend::fabric || topology.nodes() > 1;
  const std::optional<Segments> segments = shared_segments(context, request, uses_network);
  Network* network = uses_network ? &context.network() : nullptr;
  // Tiles that go through scratch need room in the cache too.
  const bool staged = request.options.backend == Backend::hybrid && !segments;
  const std::size_t cache_bytes = context.placement().cache_share / (staged ? 2 : 1);
  tuning =
      tune(problem, topology, request.options,
           {.input_element_size = size_of(request.input.type),
            .shared_buffers = segments.has_value(),
            .outgrows_cache = heap == nullptr && bootstrap.all(should_stream(request, problem, cache_bytes)),
            .on_device = heap != nullptr,
            .provider = network != nullptr ? &network->provider() : nullptr});

  const std::size_t tiles = std::max<std::size_t>(divide_up(problem.count, tuning.tile_length), 1);
  const std::size_t last_length = problem.count - (tiles - 1) * tuning.tile_length;
  std::vector<RankSchedules> drafts;  // of a full tile, and of a shorter last one
  if (last_length != tuning.tile_length && tiles > 1)
    drafts.push_back(draft_tile(problem, tuning.tile_length, topology, tuning, bootstrap.rank()));
  drafts.push_back(draft_tile(problem, last_length, topology, tuning, bootstrap.rank()));
  Needs needs;
  for (const RankSchedules& each : drafts) needs.add(each.at(bootstrap.rank()));

  const auto agreed = [&](std::size_t value, MPI_Op op) {
    return static_cast<std::size_t>(bootstrap.reduce(static_cast<std::int64_t>(value), op));
  };
  const Workspace::Dimensions dimensions{.tile_length = tuning.tile_length,
                                         .scratch = agreed(needs.scratch, MPI_MAX),
                                         .lanes = agreed(lanes_for(tiles, needs, tuning, network), MPI_MIN)};
  workspace =
      std::make_unique<Workspace>(bootstrap, request, segments && tuning.direct ? *segments : Segments{},
                                  needs.neighbours, dimensions, heap);

  const std::uint64_t plan_number = context.next_plan_number();
  bootstrap.together([&] {
    if (needs.messages > 0 && heap == nullptr) workspace->register_with(network->endpoint());
    Engine::Setup setup{.rank = bootstrap.rank(),
                        .plan_number = plan_number,
                        .tiles = tiles,
                        .tile_length = tuning.tile_length,
                        .lanes = dimensions.lanes,
                        .across_gaps = request.layout && tuning.direct,
                        .threads = threads_for(request, problem, context.threads()),
                        .endpoint = network != nullptr ? &network->endpoint() : nullptr,
                        .device = heap != nullptr ? &heap->device() : nullptr};
    for (const RankSchedules& each : drafts)
      setup.programs.push_back(
          bind(each, {bootstrap.rank(), request, topology, tuning, *workspace, network}));
    if (heap != nullptr) workspace->on_device()->adopt(setup.programs, setup.endpoint);
    engine = std::make_unique<Engine>(std::move(setup), request, *workspace);
  });
}

}  // namespace fabmark::coll
