#include "coll/runtime/context.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "coll/tuning/tuning.hpp"
#include "transport/shm_files.hpp"
#include "util/error.hpp"

namespace fabmark::coll {
namespace {

topo::Placement find_placement(bootstrap::MpiBootstrap& bootstrap) {
  topo::RankLocation here{};
  bootstrap.together([&] {
    if (bootstrap.size() > topo::max_ranks)
      fail<UsageError>("at most {} ranks are supported", topo::max_ranks);
    here = topo::RankLocation::of_this_process(bootstrap.host(bootstrap.rank()));
  });
  return {bootstrap.allgather_plain(here), bootstrap.rank()};
}

/// An imposed topology may split a real node, but cannot make ranks on different ones share memory.
topo::Topology impose(const std::string& text, const topo::Topology& real) {
  topo::Topology topology = topo::Topology::parse(text);
  if (topology.ranks() != real.ranks()) {
    fail<UsageError>("--topology {} has {} ranks, but the job has {}", text, topology.ranks(), real.ranks());
  }
  for (int rank = 0; rank < topology.ranks(); ++rank) {
    const int first = topology.node(topology.node_of(rank)).front();
    if (real.node_of(rank) != real.node_of(first)) {
      fail<UsageError>("--topology {} puts ranks {} and {} on one node, but they run on two", text, first,
                       rank);
    }
  }
  return topology;
}

}  // namespace

Context::Context(MPI_Comm ranks, CommunicatorOptions options, bootstrap::Routing routing)
    : options_(std::move(options)),
      bootstrap_(ranks, options_.timeout, routing),
      placement_(find_placement(bootstrap_)),
      oversubscribed_(!bootstrap_.all(!placement_.oversubscribed)) {
  bootstrap_.wait_policy().yield = oversubscribed_;
  bootstrap_.require_same(std::array<bootstrap::OptionValue, 2>{
      {{"the provider", "'" + options_.provider + "'"}, {"the topology", "'" + options_.topology + "'"}}});
  bootstrap_.together([this] {
    if (!options_.topology.empty()) imposed_topology_ = impose(options_.topology, placement_.topology);
    threads_ = compute::default_threads(placement_.sharers);
    threads_.threshold = options_.parallel_copy_bytes.value_or(threads_.threshold);
  });
}

Context::~Context() {
  progress_thread_.reset();
  if (!network_ || !bootstrap_.usable() || std::uncaught_exceptions() > 0) return;
  try {
    // A peer may still need this endpoint to acknowledge its last message.
    bootstrap_.barrier();
  } catch (const Error&) {
    // This rank's runs have all ended, so it loses nothing if a peer has gone.
  }
}

Network& Context::network() {
  if (network_) return *network_;
  // Containers on one node can share segments, but shm also needs one /dev/shm and one pid namespace.
  const std::vector scopes = bootstrap_.allgather_plain(std::hash<std::string>()(transport::shm_scope()));
  const bool shm_reaches_all =
      placement_.topology.nodes() == 1 && std::ranges::count(scopes, scopes[0]) == bootstrap_.size();
  network_ = Network::open(bootstrap_, options_, shm_reaches_all, device_heap_.get());
  return *network_;
}

void Context::use_device(const compute::DeviceOptions& options) {
  const std::vector<bool>& here = placement_.on_this_machine;
  const auto local_rank = static_cast<int>(std::count(here.begin(), here.begin() + bootstrap_.rank(), true));
  bootstrap_.together(
      [&] { device_heap_ = std::make_unique<DeviceHeap>(options, local_rank, options_.timeout); });
  const topo::Topology& real = placement_.topology;
  device_heap_->probe_ipc(bootstrap_, real.node(real.node_of(bootstrap_.rank())));
}

const SingleCopy& Context::single_copy() {
  if (!single_copy_) single_copy_.emplace(bootstrap_, topology().node(topology().node_of(bootstrap_.rank())));
  return *single_copy_;
}

ProgressThread& Context::progress_thread() {
  if (!progress_thread_) progress_thread_ = std::make_unique<ProgressThread>(placement_.spare_core);
  return *progress_thread_;
}

std::shared_ptr<std::byte> Context::allocate(std::size_t bytes) {
  const std::size_t stagger = stagger_of(allocations_++, bootstrap_.rank());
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

bool Context::shares_buffers(const Request& request) const {
  return std::ranges::all_of(callers_areas, [&](Area area) {
    return request.bytes(area).empty() || segment_of(request.bytes(area));
  });
}

void Context::abandon_run() {
  state_ = State::broken;
  progress_thread_.reset();
  bootstrap_.wait_policy().forget_endpoint();
  network_.reset();
}

void Context::fail_not_idle() const {
  if (state_ == State::broken)
    fail<FabricError>("this communicator is unusable, as an earlier run did not finish");
  fail<UsageError>("a run is under way on this communicator: wait() for it first");
}

}  // namespace fabmark::coll
