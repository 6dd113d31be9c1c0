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

void unavailable_on_error(const bootstrap::MpiBootstrap& bootstrap, const std::function<void()>& work) try {
  work();
} catch (const Error& error) {
  if (!bootstrap.usable()) throw;
  throw BackendUnavailable(error.what());
}

topo::Placement find_placement(bootstrap::MpiBootstrap& bootstrap) {
  topo::RankLocation here{};
  bootstrap.together([&] {
    if (bootstrap.size() > topo::max_ranks)
      fail<UsageError>("at most {} ranks are supported", topo::max_ranks);
    here = topo::RankLocation::of_this_process(bootstrap.host(bootstrap.rank()));
  });
  return {bootstrap.allgather_plain(here), bootstrap.rank()};
}

Context::Context(MPI_Comm ranks, CommunicatorOptions options, bootstrap::Routing routing,
                 std::optional<topo::Placement> placement, std::vector<bootstrap::Member> members)
    : options_(std::move(options)),
      bootstrap_(ranks, options_.timeout, routing, std::move(members)),
      placement_(placement ? *std::move(placement) : find_placement(bootstrap_)) {
  std::array<std::int64_t, 2> most{placement_.oversubscribed ? 1 : 0,
                                   static_cast<std::int64_t>(placement_.cache_share)};
  bootstrap_.reduce(most, MPI_MAX);
  oversubscribed_ = most[0] != 0;
  cache_share_ = static_cast<std::size_t>(most[1]);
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

void Context::open_neighbour_heaps() {
  if (neighbour_heaps_) return;
  unavailable_on_error(bootstrap_,
                       [this] { neighbour_heaps_ = coll::open_neighbour_heaps(bootstrap_, node()); });
}

Network& Context::network() {
  if (network_) return *network_;
  // Containers on one node can share memory, but shm also needs one /dev/shm and one pid namespace.
  const std::vector scopes = bootstrap_.allgather_plain(std::hash<std::string>()(transport::shm_scope()));
  const bool shm_reaches_all =
      placement_.topology.nodes() == 1 && std::ranges::count(scopes, scopes[0]) == bootstrap_.size();
  network_ = Network::open(bootstrap_, options_, shm_reaches_all, device_heap_.get());
  return *network_;
}

void Context::use_device(const compute::DeviceOptions& options) {
  bootstrap_.together(
      [&] { device_heap_ = std::make_unique<DeviceHeap>(options, placement_.local_rank, options_.timeout); });
  const topo::Topology& real = placement_.topology;
  device_heap_->probe_ipc(bootstrap_, real.node(real.node_of(bootstrap_.rank())));
}

const SingleCopy& Context::single_copy() {
  if (!single_copy_) single_copy_.emplace(bootstrap_, node());
  return *single_copy_;
}

ProgressThread& Context::progress_thread() {
  if (!progress_thread_) progress_thread_ = std::make_unique<ProgressThread>(placement_.spare_core);
  return *progress_thread_;
}

std::shared_ptr<std::byte> Context::allocate(std::size_t bytes) {
  const std::size_t stagger = stagger_of(allocations_++, bootstrap_.rank());
  const std::shared_ptr<Segment> segment = SharedHeap::of_this_process().allocate(bytes, stagger);
  return {segment, segment->data() + stagger};
}

void Context::abandon_run() {
  state_ = State::broken;
  progress_thread_.reset();
  network_.reset();
}

void Context::fail_not_idle() const {
  if (state_ == State::broken)
    fail<FabricError>("this communicator is unusable, as an earlier run did not finish");
  fail<UsageError>("a run is under way on this communicator: wait() for it first");
}

}  // namespace fabmark::coll
