#include "coll/checker/instruction_checker.hpp"

#include <map>
#include <optional>
#include <tuple>

#include "coll/checker/lowered_job.hpp"
#include "coll/checker/races.hpp"

namespace fabmark::coll {
namespace {

constexpr std::size_t simulated_runs = 2;

/// Does what the engines and the callers of all ranks do. Each tile of each rank has a past of its own, since
/// an engine interleaves its tiles in any order.
class EngineSimulation {
 public:
  EngineSimulation(const Lowering& lowering, const topo::Topology& topology)
      : lowering_(lowering),
        topology_(topology),
        tiling_(lowering.strategy.tiling),
        message_type_(lowering.request.type_of(Area::message)),
        model_(lowering.problem, topology),
        originals_(lowering.problem, topology),
        job_(lowering, topology, &model_),
        ranks_(topology.ranks()) {}

  std::string run() {
    for (bool moved = true; std::exchange(moved, false);) {
      for (int rank = 0; rank < topology_.ranks(); ++rank) moved |= advance(rank);
    }
    for (int rank = 0; rank < topology_.ranks(); ++rank) {
      if (ranks_[rank].retired < simulated_runs * tiling_.tiles())
        fail<Fault>("deadlock: rank {} never finishes tile {}", rank, ranks_[rank].retired);
    }
    if (lowering_.problem.collective == Collective::barrier) require_barrier();
    return unlocated_.empty() ? model_.mistake() : unlocated_;
  }

 private:
  /// A message through libfabric. Its data may move at any time from when both ends have posted it.
  struct Transfer {
    std::optional<std::span<SymbolicValue>> source, target;
    Past past;
    std::optional<std::size_t> read;  ///< the event, once the data has moved
  };

  struct Tile {
    int rank;
    std::size_t sequence, index, slot;
    const InstructionList* list;
    Past opening, past;
    std::size_t commit = 0;  ///< the event
    std::size_t next = 0;
    std::deque<Transfer*> receives, sends;
    std::map<int, std::size_t> sent;  ///< by peer
    std::array<Past, compute::device_streams>
        streams;  ///< of a device: what precedes the end of the tile's last work on each
    std::size_t last_stream = 0;
    std::set<int> located;  ///< the neighbours whose buffers it has looked up

    std::byte* at(const TileAddress& address) const { return address.at(index, slot); }
  };

  struct Rank {
    std::deque<Tile> tiles;  ///< by sequence
    std::size_t retired = 0;
  };

  /// A store to a flag.
  struct Signalled {
    std::pair<std::size_t, std::uint32_t> sequence_and_steps;
    Past past;
  };

  bool advance(int rank) {
    Rank& state = ranks_[rank];
    bool moved = false;
    while (open(rank)) moved = true;
    for (std::size_t i = state.retired; i < state.tiles.size(); ++i) {
      Tile& tile = state.tiles[i];
      const auto execute = [&](const auto& instruction) { return this->execute(tile, instruction); };
      for (const auto& all = tile.list->instructions;
           tile.next < all.size() && std::visit(execute, all[tile.next]); ++tile.next)
        moved = true;
      if (i == state.retired) moved |= retire(tile);
    }
    return moved;
  }

  bool open(int rank) {
    std::deque<Tile>& tiles = ranks_[rank].tiles;
    const std::size_t sequence = tiles.size();
    const std::size_t index = sequence % tiling_.tiles();
    Past past = tiles.empty() ? Past() : tiles.back().opening;
    const auto has_retired = [&](int owner, std::size_t distance) {
      if (sequence < distance) return true;
      if (ranks_[owner].retired + distance <= sequence) return false;
      past.add(ranks_[owner].tiles[sequence - distance].past);
      return true;
    };
    bool may_open = sequence < simulated_runs * tiling_.tiles() &&
                    has_retired(rank, index == 0 ? 1 : lowering_.strategy.depth);
    for (const int reader : job_.rank(rank).scratch_readers)
      may_open = may_open && has_retired(reader, job_.slots());
    if (!may_open) return false;

    const auto& lists = job_.rank(rank).lists;
    Tile& tile =
        tiles.emplace_back(Tile{rank, sequence, index, sequence % job_.slots(),
                                index + 1 == tiling_.tiles() ? &lists.back() : &lists.front(), past, past});
    caller_writes(tile, "writes before prepare()", false, true);
    if (tile.list->accepts_pushes) execute(tile, instruction::Signal{0});
    std::map<int, std::size_t> posted;
    for (const Message& message : tile.list->receives) {
      Transfer& transfer = transfers_[{message.rank, rank, sequence, posted[message.rank]++}];
      transfer.target = elements_of(tile, message);
      tile.receives.push_back(&post(tile, transfer));
    }
    tile.commit = caller_writes(tile, "writes before commit()", true, false);
    return true;
  }

  /// A send's completion says only that its source has been read.
  bool retire(Tile& tile) {
    if (tile.next < tile.list->instructions.size()) return false;
    for (const Transfer* send : tile.sends) {
      if (!send->read) return false;
      tile.past.add(*send->read);
    }
    if (!tile.receives.empty())
      fail<Fault>("unmatched: rank {} posts a receive and never awaits it", tile.rank);
    if (tile.sequence > 0) tile.past.add(ranks_[tile.rank].tiles[tile.sequence - 1].past);
    caller_writes(tile, "writes after wait()", false, false);
    ++ranks_[tile.rank].retired;
    return true;
  }

  /// The caller may write a tile of all its buffers outside a run, and of its inputs until it commits them.
  std::size_t caller_writes(Tile& tile, const char* what, bool only_inputs, bool restores) {
    const Problem& problem = lowering_.problem;
    const Task task(problem, topology_, tile.rank);
    const bool is_root = problem.collective == Collective::broadcast && tile.rank == problem.root;
    const std::size_t event = races_.begin({tile.rank, tile.sequence, what}, tile.past);
    for (const Area area : callers_areas) {
      if (area == Area::output && only_inputs && !is_root) continue;
      const BlockList blocks = task.blocks_in(area);
      for (std::size_t block = 0; block < blocks.size(); ++block) {
        const std::size_t count = blocks.count(block);
        const BufferRef first =
            task.start_of(area) + (blocks.first(block) + tile.index * tiling_.stride_of(count));
        const std::span elements = model_.at(tile.rank, first, tiling_.length_of(tile.index, count));
        races_.write(elements, tile.past);
        if (restores) std::ranges::copy(originals_.at(tile.rank, first, elements.size()), elements.begin());
      }
    }
    return event;
  }

  std::span<SymbolicValue> elements_of(const Tile& tile, const Message& message) const {
    return job_.elements(tile.at(message.address), message.bytes / size_of(message_type_), message_type_);
  }

  /// A neighbour may have pointed its plan at other buffers since the last run.
  std::span<SymbolicValue> elements_of(const Tile& tile, const TileAddress& address, std::size_t count,
                                       DataType type) {
    const std::span elements = job_.elements(tile.at(address), count, type);
    const auto [owner, area] = LoweredJob::owner_of(tile.at(address));
    if (count > 0 && owner != tile.rank && area != Area::scratch && !tile.located.contains(owner))
      unlocated_ =
          fmt::format("rank {} uses rank {}'s buffers without looking where they are", tile.rank, owner);
    return elements;
  }

  Transfer& post(const Tile& tile, Transfer& transfer) {
    transfer.past.add(tile.past);
    if (!transfer.source || !transfer.target) return transfer;
    if (transfer.source->size() != transfer.target->size())
      fail<Fault>("unmatched: the two ends of a message of rank {} differ in length", tile.rank);
    transfer.read = races_.begin({tile.rank, tile.sequence, "message leaving"}, transfer.past);
    races_.read(*transfer.source, transfer.past);
    copy_elements(tile, "message landing", *transfer.source, *transfer.target, transfer.past, false);
    return transfer;
  }

  void copy_elements(const Tile& tile, const char* what, std::span<const SymbolicValue> from,
                     std::span<SymbolicValue> to, Past& past, bool reads = true) {
    races_.begin({tile.rank, tile.sequence, what}, past);
    if (reads) races_.read(from, past);
    races_.write(to, past);
    std::ranges::copy(from, to.begin());
  }

  void run_kernel(const Tile& tile, const instruction::Compute& compute, Past& past) {
    const auto [operation, from, to] = compute.kernel.arithmetic();
    races_.begin({tile.rank, tile.sequence, "kernel"}, past);
    const auto load = [&, type = from](const TileAddress& address) {
      const std::span elements = elements_of(tile, address, compute.count, type);
      races_.read(elements, past);
      std::vector<SymbolicValue> values(compute.count);
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = elements[i * elements.size() / values.size()];
      return values;
    };
    std::vector<SymbolicValue> result = load(compute.left);
    if (operation == compute::ElementOp::divide) {
      std::ranges::transform(result, result.begin(), &SymbolicValue::divided);
    } else if (operation != compute::ElementOp::cast) {
      std::ranges::transform(result, load(compute.right), result.begin(), std::plus());
      for (const TileAddress& term : compute.further)
        std::ranges::transform(result, load(term), result.begin(), std::plus());
    }
    if (2 + compute.further.size() > compute::most_terms ||
        compute.targets.size() + compute.further.size() > tile.list->most_addresses)
      throw Fault("a kernel has more terms or targets than there is room for");
    for (const TileAddress& target : compute.targets) {
      const std::span elements = elements_of(tile, target, compute.count, to);
      races_.write(elements, past);
      for (std::size_t i = 0; i < elements.size(); ++i)
        elements[i] = result[i * result.size() / elements.size()];
    }
  }

  bool execute(Tile& tile, const instruction::Compute& compute) {
    run_kernel(tile, compute, tile.past);
    return true;
  }

  bool execute(Tile& tile, const instruction::Send& send) {
    if (tile.sends.size() == tile.list->sends) throw Fault("a tile has more sends than there is room for");
    Transfer& transfer =
        transfers_[{tile.rank, send.message.rank, tile.sequence, tile.sent[send.message.rank]++}];
    transfer.source = elements_of(tile, send.message);
    tile.sends.push_back(&post(tile, transfer));
    return true;
  }

  bool execute(Tile& tile, const instruction::AwaitMessage& /*await*/) {
    if (tile.receives.empty() || !tile.receives.front()->read) return false;
    tile.past.add(tile.receives.front()->past);
    tile.receives.pop_front();
    return true;
  }

  bool execute(Tile& tile, const instruction::Signal& signal) {
    const AddressMap& memory = job_.rank(tile.rank).memory;
    flags_[tile.at(signal.done ? memory.done_flag(tile.rank) : memory.flag(tile.rank))].push_back(
        {{tile.sequence, signal.steps}, tile.past});
    return true;
  }

  /// The waiting rank may go on as early as the first store that satisfies it.
  bool execute(Tile& tile, const instruction::AwaitSignal& await) {
    for (const Signalled& store : flags_[tile.at(await.flag)]) {
      if (store.sequence_and_steps < std::pair(tile.sequence, await.steps)) continue;
      tile.past.add(store.past);
      if (await.locates) tile.located.insert(await.rank);
      return true;
    }
    return false;
  }

  bool execute(Tile& tile, const instruction::Pack& pack) {
    const Area area = pack.unpacks || lowering_.problem.in_place ? Area::output : Area::input;
    const std::span array = model_.at(tile.rank, {area, tile.index * tiling_.length}, pack.count);
    const std::span packed = job_.elements(tile.at(pack.packed), pack.count, message_type_);
    if (array.size() != pack.count) throw Fault("packing reaches past the end of a buffer");
    copy_elements(tile, "packing", pack.unpacks ? packed : array, pack.unpacks ? array : packed, tile.past);
    return true;
  }

  bool execute(Tile& tile, const instruction::Read& read) {
    const std::size_t count = read.bytes / size_of(read.type);
    copy_elements(tile, "single copy", elements_of(tile, read.from, count, read.type),
                  job_.elements(tile.at(read.to), count, read.type), tile.past);
    return true;
  }

  /// The host learns of a device's work only by waiting, and only of the stream that it used last.
  bool execute(Tile& tile, const instruction::OnDevice& work) {
    if (std::holds_alternative<instruction::AwaitDevice>(work)) {
      tile.past.add(tile.streams.at(tile.last_stream));
      return true;
    }
    const auto* copy = std::get_if<instruction::Copy>(&work);
    tile.last_stream =
        static_cast<std::size_t>(copy != nullptr ? copy->stream : compute::DeviceStream::compute);
    Past& stream = tile.streams.at(tile.last_stream);
    stream.add(tile.past);
    if (const auto* compute = std::get_if<instruction::Compute>(&work)) run_kernel(tile, *compute, stream);
    if (copy != nullptr) {
      copy_elements(tile, "staging copy", elements_of(tile, {.address = copy->from, .bytes = copy->bytes}),
                    elements_of(tile, {.address = copy->to, .bytes = copy->bytes}), stream);
    }
    return true;
  }

  void require_barrier() const {
    for (const Rank& leaving : ranks_) {
      for (const Tile& tile : leaving.tiles) {
        for (int rank = 0; rank < topology_.ranks(); ++rank) {
          if (!tile.past.has(ranks_[rank].tiles[tile.sequence].commit))
            fail<Fault>("rank {} leaves the barrier before rank {} has come", tile.rank, rank);
        }
      }
    }
  }

  const Lowering& lowering_;
  const topo::Topology& topology_;
  Tiling tiling_;
  DataType message_type_;
  Model model_;
  Model originals_;
  LoweredJob job_;
  RaceDetector races_;
  std::string unlocated_;  // reported last, as it also follows from a missing wait
  std::vector<Rank> ranks_;
  std::map<std::tuple<int, int, std::size_t, std::size_t>, Transfer> transfers_;  // from, to, tile, nth
  std::map<const std::byte*, std::vector<Signalled>> flags_;
};

}  // namespace

std::string check_instructions(const Lowering& lowering, const topo::Topology& topology) try {
  return EngineSimulation(lowering, topology).run();
} catch (const Fault& fault) {
  return fault.what();
}

}  // namespace fabmark::coll
