#include "coll/checker/node_counts.hpp"

#include <algorithm>

#include "coll/checker/lowered_job.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {
namespace {

class Counter {
 public:
  Counter(const Lowering& lowering, const topo::Topology& topology)
      : topology_(topology), job_(lowering, topology, nullptr), tiles_(lowering.strategy.tiling.tiles()) {}

  NodeCounts count() && {
    for (rank_ = 0; rank_ < topology_.ranks(); ++rank_) {
      const auto& [memory, lists, scratch_readers] = job_.rank(rank_);
      counts_.scratch_bytes = memory.control_bytes();
      for (const int reader : scratch_readers) readers_[&memory.finished_tiles(reader)].insert(rank_);
      if (tiles_ > 1) count_tile(lists.front(), 0, tiles_ - 1);
      count_tile(lists.back(), tiles_ - 1, 1);
    }
    for (const auto& [flag, ranks] : readers_)
      counts_.most_flag_readers = std::max<std::uint64_t>(counts_.most_flag_readers, ranks.size());
    count_shared_lines();
    return counts_;
  }

 private:
  /// The cache lines from `first` up to `end`.
  struct Stores {
    std::uintptr_t first;
    std::uintptr_t end;
    int rank;
  };

  void count_tile(const InstructionList& list, std::size_t tile, std::size_t times) {
    const auto access = [&](const TileAddress& address, std::size_t bytes) {
      if (address.base != nullptr) cross_to(LoweredJob::owner_of(address.base).first, bytes * times);
    };
    const auto store = [&](const TileAddress& address, std::size_t bytes) {
      const auto first = reinterpret_cast<std::uintptr_t>(address.at(tile, 0));
      stores_.push_back({first / cache_line, divide_up(first + bytes, cache_line), rank_});
      access(address, bytes);
    };
    for (const Message& message : list.receives) store(message.address, message.bytes);
    for (const Instruction& each : list.instructions) {
      if (const auto* work = std::get_if<instruction::Compute>(&each)) {
        std::vector sources = work->further;
        sources.insert(sources.end(), {work->left, work->right});
        for (const TileAddress& source : sources) access(source, work->count * work->kernel.from_size());
        for (const TileAddress& target : work->targets) store(target, work->count * work->kernel.to_size());
      } else if (const auto* read = std::get_if<instruction::Read>(&each)) {
        access(read->from, read->bytes);
        store(read->to, read->bytes);
      } else if (const auto* send = std::get_if<instruction::Send>(&each)) {
        cross_to(send->message.rank, send->message.bytes * times);
      } else if (const auto* await = std::get_if<instruction::AwaitSignal>(&each)) {
        readers_[await->flag.base].insert(rank_);
      }
    }
  }

  void cross_to(int other, std::uint64_t bytes) {
    const auto& [node, socket, numa_node, cache] = topology_.position(rank_);
    const topo::Topology::Position& there = topology_.position(other);
    if (node != there.node) {
      counts_.between_nodes += bytes;
    } else if (socket != there.socket) {
      counts_.between_sockets += bytes;
    } else if (numa_node != there.numa_node) {
      counts_.between_numa_nodes += bytes;
    } else if (cache != there.cache) {
      counts_.between_caches += bytes;
    }
  }

  void count_shared_lines() {
    std::ranges::sort(stores_, {}, &Stores::first);
    std::set<std::uintptr_t> lines;
    for (auto one = stores_.begin(); one != stores_.end(); ++one) {
      for (auto other = one + 1; other != stores_.end() && other->first < one->end; ++other) {
        const std::uintptr_t end = one->rank != other->rank ? std::min(one->end, other->end) : 0;
        for (std::uintptr_t line = other->first; line < end; ++line) lines.insert(line);
      }
    }
    counts_.lines_with_two_writers = lines.size();
  }

  const topo::Topology& topology_;
  LoweredJob job_;
  std::size_t tiles_;
  int rank_ = 0;
  std::vector<Stores> stores_;
  std::map<const void*, std::set<int>> readers_;
  NodeCounts counts_;
};

}  // namespace

Lowering plan_by_rule(Request request, Problem problem, const topo::Topology& topology, bool shared_buffers) {
  const DataPaths paths{.network = topology.nodes() > 1 ? NetworkKind::other : NetworkKind::none,
                        .rails = 1,
                        .zero_copy = shared_buffers && problem.count * problem.element_size > bounce_limit};
  Strategy strategy{.algorithm = request.options.algorithm,
                    .shared_memory = true,
                    .zero_copy = paths.zero_copy,
                    .pulls = paths.zero_copy && choose_direction(problem, topology) == Direction::pull};
  if (strategy.algorithm == Algorithm::automatic)
    strategy.algorithm = choose_algorithm(problem, topology, Backend::hybrid);

  const ValidRequest valid{request, problem};
  Tiling shorter = choose_tiling(problem, topology, strategy.algorithm, paths);
  do {
    strategy.tiling = shorter;
    strategy.depth = choose_depth(problem, strategy.tiling, paths, SIZE_MAX);
    std::size_t scratch = 0;
    for (int rank = 0; rank < topology.ranks(); ++rank)
      scratch = std::max(scratch, schedule_rank(problem, topology, strategy, rank).scratch);
    const AddressMap memory(valid, {strategy.tiling, scratch, strategy.depth, false});
    shorter = shorten_tiles(problem, strategy.tiling, paths.rails, memory.control_bytes());
  } while (shorter.length != strategy.tiling.length);
  return {std::move(request), problem, strategy};
}

NodeCounts count_instructions(const Lowering& lowering, const topo::Topology& topology) {
  return Counter(lowering, topology).count();
}

}  // namespace fabmark::coll
