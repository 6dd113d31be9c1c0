#include "coll/runtime/context.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "util/error.hpp"

namespace fabmark::detail {
namespace {

Placement find_placement(Team& team) {
  Whereabouts here{};
  team.together([&] {
    if (team.size() > schedule::max_ranks)
      fail<UsageError>("at most {} ranks are supported", schedule::max_ranks);
    here = Whereabouts::of_this_process(team.host(team.rank()));
  });
  return {team.allgather_plain(here), team.rank()};
}

/// An imposed shape may split a real node, but cannot make ranks on different ones share memory.
schedule::Shape impose(const std::string& topology, const schedule::Shape& real) {
  schedule::Shape shape = schedule::Shape::parse(topology);
  if (shape.ranks() != real.ranks()) {
    fail<UsageError>("--topology {} has {} ranks, but the job has {}", topology, shape.ranks(), real.ranks());
  }
  for (int rank = 0; rank < shape.ranks(); ++rank) {
    const int first = shape.node(shape.node_of(rank)).front();
    if (real.node_of(rank) != real.node_of(first)) {
      fail<UsageError>("--topology {} puts ranks {} and {} on one node, but they run on two", topology, first,
                       rank);
    }
  }
  return shape;
}

}  // namespace

Context::Context(MPI_Comm ranks, CommunicatorOptions options, Routing routing)
    : options_(std::move(options)),
      team_(ranks, options_.timeout, routing),
      placement_(find_placement(team_)),
      oversubscribed_(!team_.all(!placement_.oversubscribed)) {
  team_.patience().yield = oversubscribed_;
  team_.require_same(std::array<Team::Term, 2>{
      {{"the provider", "'" + options_.provider + "'"}, {"the topology", "'" + options_.topology + "'"}}});
  team_.together([this] {
    if (!options_.topology.empty()) imposed_shape_ = impose(options_.topology, placement_.shape);
    threads_ = default_threads(placement_.sharers);
    threads_.threshold = options_.parallel_copy_bytes.value_or(threads_.threshold);
  });
}

Context::~Context() {
  server_.reset();
  if (!network_ || !team_.usable() || std::uncaught_exceptions() > 0) return;
  try {
    // A peer may still need this endpoint to acknowledge its last message.
    team_.barrier();
  } catch (const Error&) {
    // All runs have ended here, so a peer that has gone costs this rank nothing.
  }
}

Network& Context::network() {
  if (!network_) network_ = Network::open(team_, options_, placement_.shape.nodes() == 1, device_heap_.get());
  return *network_;
}

void Context::use_device(const DeviceOptions& options) {
  const std::vector<bool>& here = placement_.on_this_machine;
  const auto local_rank = static_cast<int>(std::count(here.begin(), here.begin() + team_.rank(), true));
  team_.together([&] { device_heap_ = std::make_unique<DeviceHeap>(options, local_rank, options_.timeout); });
}

Server& Context::server() {
  if (!server_) server_ = std::make_unique<Server>(placement_.spare_core);
  return *server_;
}

/// A pass runs along up to four buffers, some of them a neighbour's. If they all start a page they share the
/// sets of the first-level cache, and on AMD's processors some such layouts are six times slower.
std::shared_ptr<std::byte> Context::allocate(std::size_t bytes) {
  const std::size_t stagger = (2 * allocations_++ + team_.rank()) % 8 * (page_size / 8);
  std::erase_if(segments_, [](const auto& entry) { return entry.second.expired(); });
  auto segment = std::make_shared<Segment>(bytes, stagger);
  segments_[segment->data()] = segment;
  return {segment, segment->data() + stagger};
}

std::shared_ptr<Segment> Context::segment_of(std::span<const std::byte> memory) const {
  const auto after = segments_.upper_bound(memory.data());
  std::shared_ptr<Segment> segment = after == segments_.begin() ? nullptr : std::prev(after)->second.lock();
  const bool holds = segment && memory.data() + memory.size() <= segment->data() + segment->size();
  return holds ? segment : nullptr;
}

void Context::abandon_run() {
  state_ = State::broken;
  server_.reset();
  team_.patience().meanwhile = nullptr;
  network_.reset();
}

void Context::fail_not_idle() const {
  if (state_ == State::broken)
    fail<FabricError>("this communicator is unusable, as an earlier run did not finish");
  fail<UsageError>("a run is under way on this communicator: wait() for it first");
}

}  // namespace fabmark::detail
