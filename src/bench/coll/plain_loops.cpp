#include "bench/coll/plain_loops.hpp"

#include <atomic>

namespace fabmark::bench {
namespace {

using coll::Area, coll::Collective, coll::Stores;

std::set<int> all_neighbours(coll::Context& context) {
  context.open_neighbour_heaps();
  std::set<int> others(context.node().begin(), context.node().end());
  others.erase(context.bootstrap().rank());
  return others;
}

}  // namespace

PlainLoops::PlainLoops(coll::Context& context, const coll::ValidRequest& request, std::size_t count)
    : bootstrap_(context.bootstrap()),
      request_(request),
      threads_(context.threads()),
      rank_(bootstrap_.rank()),
      ranks_(bootstrap_.size()),
      count_(count),
      workspace_(context, request, {.depth = 1}, all_neighbours(context), coll::BufferAccess::zero_copy),
      copy_(compute::Kernel::cast(request.output.type, request.output.type)),
      combine_(request.op == ReduceOp::sum ? compute::Kernel::add(request.input.type, request.output.type)
                                           : compute::Kernel::reduce(request.output.type, request.op)),
      targets_(ranks_) {
  bootstrap_.together([this] { workspace_.find_neighbours(); });
  for (const auto& [rank, bases] : workspace_.map().bases) bases_.push_back(bases);
}

std::vector<PlainLoops::Way> PlainLoops::ways() const {
  const Collective collective = request_.collective;
  const bool in_place = request_.addresses().of(Area::input) ==
                        at(rank_, Area::output, collective == Collective::add_first ? rank_ * count_ : 0);
  std::vector<Way> ways;
  for (const Stores stores : all_of_enum<Stores>()) {
    // A reduce-scatter cannot push: all ranks would add into the same output at once.
    if (collective != Collective::reduce_scatter) ways.push_back({PlainLoop::push, stores});
    if (stores == Stores::mixed) continue;
    ways.push_back({PlainLoop::pull, stores});
    if ((collective == Collective::add_first || collective == Collective::allreduce) && !in_place)
      ways.push_back({PlainLoop::pull_inputs, stores});
  }
  return ways;
}

/// As in any collective, a rank touches another's buffers only after that one has come, and leaves only when
/// no other needs its own.
void PlainLoops::run(Way way) {
  if (request_.collective == Collective::add_first && way.loop != PlainLoop::pull_inputs) {
    add_first(way);
  } else if (request_.collective == Collective::allreduce) {
    allreduce(way);
  } else if (request_.collective == Collective::reduce) {
    barrier();
    reduce_to_root(way);
  } else if (request_.collective == Collective::reduce_scatter) {
    barrier();
    reduce(rank_ * count_, 0, count_, way);
  } else {
    barrier();
    for (int k = 0; k < ranks_; ++k) {
      const int peer = (rank_ + k) % ranks_;
      const bool own = k == 0 && way.stores == Stores::mixed;
      const Stores stores = own || way.stores == Stores::ordinary ? Stores::ordinary : Stores::streaming;
      way.loop == PlainLoop::push ? move_block(rank_, peer, stores) : move_block(peer, rank_, stores);
    }
  }
  barrier();
}

void PlainLoops::add_first(Way way) {
  const bool pushes = way.loop == PlainLoop::push;
  if (pushes) barrier();
  store(combine_, at(rank_, Area::input, 0), at(rank_, Area::addend, 0), outputs(pushes, rank_ * count_),
        count_, way.stores);
  if (pushes) return;
  barrier();
  for (int k = 1; k < ranks_; ++k) {
    const int peer = (rank_ + k) % ranks_;
    store(copy_, at(peer, Area::output, peer * count_), nullptr, outputs(false, peer * count_), count_,
          way.stores);
  }
}

/// With pull_inputs each rank reduces the whole vector. Otherwise it reduces one slice and shares that.
void PlainLoops::allreduce(Way way) {
  const auto length = [&](int rank) { return slice_start(rank + 1) - slice_start(rank); };
  barrier();
  if (way.loop == PlainLoop::pull_inputs) return reduce(0, 0, count_, way);
  reduce(slice_start(rank_), slice_start(rank_), length(rank_), way);
  if (way.loop == PlainLoop::push) return;
  barrier();
  for (int k = 1; k < ranks_; ++k) {
    const int peer = (rank_ + k) % ranks_;
    store(copy_, at(peer, Area::output, slice_start(peer)), nullptr, outputs(false, slice_start(peer)),
          length(peer), way.stores);
  }
}

/// The root pulls all inputs, or each rank reduces one slice into the root's output.
void PlainLoops::reduce_to_root(Way way) {
  const int root = request_.root;
  const bool pushes = way.loop == PlainLoop::push;
  if (!pushes && rank_ != root) return;
  const std::size_t first = pushes ? slice_start(rank_) : 0;
  const std::size_t count = pushes ? slice_start(rank_ + 1) - first : count_;
  std::byte* const target = at(root, Area::output, first);
  const std::byte* so_far = at(root, Area::input, first);
  const Stores last_stores = way.stores == Stores::mixed && rank_ != root ? Stores::streaming : way.stores;
  if (ranks_ == 1) store(copy_, so_far, nullptr, {&target, 1}, count, last_stores);
  for (int k = 1; k < ranks_; ++k, so_far = target) {
    store(combine_, so_far, at((root + k) % ranks_, Area::input, first), {&target, 1}, count,
          k + 1 == ranks_ ? last_stores : Stores::ordinary);
  }
}

std::size_t PlainLoops::slice_start(int rank) const {
  return std::min(rank * round_up(divide_up(count_, ranks_), cache_line), count_);
}

/// Reduces all ranks' inputs from element `from` on, to element `to` of the output.
void PlainLoops::reduce(std::size_t from, std::size_t to, std::size_t count, Way way) {
  const std::byte* so_far = at(rank_, Area::input, from);
  if (ranks_ == 1) store(copy_, so_far, nullptr, outputs(false, to), count, way.stores);
  for (int k = 1; k < ranks_; ++k) {
    const bool last = k + 1 == ranks_;
    store(combine_, so_far, at((rank_ + k) % ranks_, Area::input, from),
          outputs(last && way.loop == PlainLoop::push, to), count, last ? way.stores : Stores::ordinary);
    so_far = at(rank_, Area::output, to);
  }
}

/// Makes the part of one rank's output that comes from another rank.
void PlainLoops::move_block(int from, int to, Stores stores) {
  const Collective collective = request_.collective;
  const bool broadcasts = collective == Collective::broadcast;
  const bool from_root = broadcasts || collective == Collective::scatter;
  if ((from_root && from != request_.root) || (collective == Collective::gather && to != request_.root))
    return;
  const std::size_t block = from_root ? 0 : from * count_;
  const std::byte* source =
      at(from, broadcasts ? Area::output : Area::input, blocks_of(collective, 2).input > 1 ? to * count_ : 0);
  std::byte* const target = at(to, Area::output, block);
  if (is_allgather_add(collective)) {
    const std::byte* addend =
        collective == Collective::add_first ? at(from, Area::addend, 0) : at(to, Area::addend, block);
    store(combine_, source, addend, {&target, 1}, count_, stores);
  } else if (source != target) {
    store(copy_, source, nullptr, {&target, 1}, count_, stores);
  }
}

std::byte* PlainLoops::at(int rank, Area area, std::size_t element) const {
  return bases_[rank][index_of(area)] + element * size_of(request_.type_of(area));
}

void PlainLoops::store(const compute::Kernel& kernel, const std::byte* left, const std::byte* right,
                       std::span<std::byte* const> targets, std::size_t count, Stores stores) const {
  if (count > 0)
    kernel({left, right, targets, count, stores != Stores::ordinary, stores == Stores::mixed}, threads_);
}

std::span<std::byte* const> PlainLoops::outputs(bool of_all_ranks, std::size_t element) {
  const int count = of_all_ranks ? ranks_ : 1;
  for (int k = 0; k < count; ++k) targets_[k] = at((rank_ + k) % ranks_, Area::output, element);
  return std::span(targets_).first(count);
}

void PlainLoops::barrier() {
  const auto arrivals = [this](int rank) {
    return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(bases_[rank][coll::AddressMap::control]));
  };
  arrivals(rank_).store(++barriers_, std::memory_order_release);
  const bootstrap::Activity::Waiting waiting(bootstrap_.activity());
  Deadline deadline = bootstrap_.deadline();
  for (int rank = 0; rank < ranks_; ++rank) {
    while (arrivals(rank).load(std::memory_order_acquire) < barriers_) {
      if (deadline.idle())
        fail<FabricError>("the roofline has waited {} s for {}", in_seconds(bootstrap_.timeout()),
                          bootstrap_.name(rank));
    }
  }
}

}  // namespace fabmark::bench
