#include "coll/runtime/engine.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "coll/runtime/gaps.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {
namespace {

/// A release, since ARM may reorder any other accesses. It keeps this rank's stores before the word, so that
/// a neighbour reads finished data, and its loads too, so that the neighbour may overwrite what was read.
void publish(std::uint64_t& word, std::uint64_t value) {
  std::atomic_ref(word).store(value, std::memory_order_release);
}

/// An acquire: ARM could otherwise load the data ahead of the word that announces it.
std::uint64_t observe(std::uint64_t& word) { return std::atomic_ref(word).load(std::memory_order_acquire); }

void prefetch_for_store(const std::byte* address) {
#ifdef __x86_64__
  // For generic x86-64 the built-in asks only for a shared copy of the cache line.
  asm("prefetchw %0" : : "m"(*address));
#else
  __builtin_prefetch(address, 1);
#endif
}

std::uint64_t& word_at(std::byte* address) { return *reinterpret_cast<std::uint64_t*>(address); }

/// Flags only ever grow, so they are never reset, and a neighbour that has gone further satisfies a wait too.
std::uint64_t flag_value(std::uint64_t sequence, std::uint32_t steps) { return (sequence + 1) << 23 | steps; }

}  // namespace

Engine::Engine(Setup setup, const std::optional<Layout>& layout, const Addresses& addresses,
               const AddressMap& memory)
    : setup_(std::move(setup)),
      addresses_(addresses),
      slots_(memory.slots()),
      flag_(memory.flag(setup_.rank)),
      done_flag_(memory.done_flag(setup_.rank)),
      prefetched_bytes_(memory.slot_bytes() <= small_slot_limit ? memory.slot_bytes() : 0),
      finished_tiles_(memory.finished_tiles(setup_.rank)),
      active_(setup_.depth) {
  if (layout) packer_.emplace(*layout);
  std::set<int> readers;
  std::size_t receives = 0;
  std::size_t sends = 0;
  for (const InstructionList& list : setup_.lists) {
    readers.insert(list.scratch_readers.begin(), list.scratch_readers.end());
    receives = std::max(receives, list.receives.size());
    sends = std::max(sends, list.sends);
    targets_.resize(std::max(targets_.size(), list.most_addresses));
  }
  for (const int rank : readers) readers_.push_back({rank, &memory.finished_tiles(rank)});
  for (ActiveTile& tile : active_) {
    tile.receives = std::vector<transport::Operation>(receives);
    tile.sends = std::vector<transport::Operation>(sends);
    tile.destinations.resize(sends);
    if (setup_.device != nullptr) tile.device.emplace(*setup_.device);
  }
}

RunStatus Engine::advance() {
  bool moved = open_tiles();
  for (std::size_t tile = finished_; tile < opened_; ++tile) {
    if (setup_.network != nullptr) moved |= post_receives(active(tile));
  }
  for (std::size_t tile = finished_; tile < std::min(opened_, committed_); ++tile) moved |= run(active(tile));
  moved |= retire_tiles();
  if (setup_.network != nullptr && finished_ < setup_.tiles) moved |= setup_.network->progress();
  return {moved, finished_};
}

bool Engine::open_tiles() {
  const std::size_t before = opened_;
  while (opened_ < setup_.tiles && opened_ - finished_ < active_.size() && slot_is_free(next_sequence_)) {
    ActiveTile& tile = active(opened_);
    tile.index = opened_++;
    tile.list = &list_of(tile.index);
    tile.sequence = next_sequence_++;
    tile.slot = tile.sequence & (slots_ - 1);
    tile.rail = next_rail_;
    if (setup_.network != nullptr && ++next_rail_ == setup_.network->rails()) next_rail_ = 0;
    tile.next = tile.receives_posted = tile.receives_taken = tile.sends_posted = tile.sends_done = 0;
    if (tile.list->accepts_pushes) execute(tile, instruction::Signal{0});
  }
  return opened_ != before;
}

bool Engine::slot_is_free(std::uint64_t sequence) {
  for (Reader& reader : readers_) {
    if (reader.last_seen + slots_ > sequence) continue;
    reader.last_seen = observe(*reader.finished_tiles);
    if (reader.last_seen + slots_ <= sequence) return false;
  }
  return true;
}

bool Engine::post_receives(ActiveTile& tile) {
  Rail& rail = setup_.network->rail(tile.rail);
  transport::Endpoint& endpoint = rail.endpoint();
  const transport::Endpoint::Counts& counts = endpoint.counts();
  const std::size_t before = tile.receives_posted;
  for (std::size_t& i = tile.receives_posted; i < tile.list->receives.size(); ++i) {
    const Message& message = tile.list->receives[i];
    if (counts.receives_posted - counts.receives_done >= endpoint.limits().receive_queue ||
        !endpoint.post_receive(
            {tile.at(message.address), message.bytes}, (*message.regions)[tile.rail], rail.peer(message.rank),
            Rail::tag(message.rank, setup_.plan_number, tile.sequence), tile.receives[i])) {
      break;
    }
  }
  return tile.receives_posted != before;
}

bool Engine::run(ActiveTile& tile) {
  const std::vector<Instruction>& instructions = tile.list->instructions;
  const std::size_t before = tile.next;
  const auto step = [&](const auto& instruction) { return execute(tile, instruction); };
  while (tile.next < instructions.size() && std::visit(step, instructions[tile.next])) ++tile.next;
  return tile.next != before;
}

bool Engine::retire_tiles() {
  const std::size_t before = finished_;
  for (; finished_ < std::min(opened_, committed_); ++finished_) {
    ActiveTile& tile = active(finished_);
    while (tile.sends_done < tile.sends_posted && tile.sends[tile.sends_done].done()) ++tile.sends_done;
    if (tile.next < tile.list->instructions.size() || tile.sends_done < tile.sends_posted) break;
    publish(finished_tiles_, tile.sequence + 1);
    // The neighbours still cache the next slot from its last use, and would delay every store to it.
    const std::byte* next_slot = flag_.at(0, next_sequence_ & (slots_ - 1));
    for (std::size_t at = 0; at < prefetched_bytes_; at += cache_line) prefetch_for_store(next_slot + at);
  }
  return finished_ != before;
}

bootstrap::Awaited Engine::awaited() const {
  if (finished_ == opened_) {
    const auto lags = [this](const Reader& reader) { return reader.last_seen + slots_ <= next_sequence_; };
    const auto reader = std::find_if(readers_.begin(), readers_.end(), lags);
    return {reader == readers_.end() ? nobody : reader->rank};
  }
  const ActiveTile& tile = active_[finished_ & (active_.size() - 1)];
  const auto rail = static_cast<int>(tile.rail);
  if (tile.next == tile.list->instructions.size()) {
    if (tile.sends_done == tile.sends_posted) return {};
    return {tile.destinations[tile.sends_done], rail};
  }
  const Instruction& next = tile.list->instructions[tile.next];
  if (std::holds_alternative<instruction::OnDevice>(next)) return {setup_.rank};
  if (const auto* send = std::get_if<instruction::Send>(&next)) return {send->message.rank, rail};
  if (const auto* await = std::get_if<instruction::AwaitMessage>(&next)) return {await->rank, rail};
  if (const auto* await = std::get_if<instruction::AwaitSignal>(&next)) return {await->rank};
  return {};
}

bool Engine::execute(ActiveTile& tile, const instruction::Compute& compute) {
  if (setup_.across_gaps) {
    compute_across_gaps(compute, *packer_, tile.index, tile.slot);
  } else {
    compute.kernel(compute.operands(tile.index, tile.slot, targets_.data()), setup_.threads);
  }
  return true;
}

bool Engine::execute(ActiveTile& tile, const instruction::Send& send) {
  Rail& rail = setup_.network->rail(tile.rail);
  transport::Endpoint& endpoint = rail.endpoint();
  const transport::Endpoint::Counts& counts = endpoint.counts();
  const Message& message = send.message;
  const transport::Endpoint::ConstBytes data(tile.at(message.address), message.bytes);
  const transport::Tag tag = Rail::tag(setup_.rank, setup_.plan_number, tile.sequence);
  if (send.injected) {
    if (!endpoint.inject(data, rail.peer(message.rank), tag)) return false;
  } else {
    if (counts.transmits_posted - counts.transmits_done >= endpoint.limits().transmit_queue ||
        !endpoint.post_send(data, (*message.regions)[tile.rail], rail.peer(message.rank), tag,
                            tile.sends[tile.sends_posted])) {
      return false;
    }
    tile.destinations[tile.sends_posted++] = message.rank;
  }
  if (send.leaves_node) network_bytes_ += message.bytes;
  return true;
}

bool Engine::execute(ActiveTile& tile, const instruction::AwaitMessage&) {
  if (tile.receives_taken == tile.receives_posted || !tile.receives[tile.receives_taken].done()) return false;
  ++tile.receives_taken;
  return true;
}

bool Engine::execute(ActiveTile& tile, const instruction::Signal& signal) {
  publish(word_at(tile.at(signal.done ? done_flag_ : flag_)), flag_value(tile.sequence, signal.steps));
  return true;
}

bool Engine::execute(ActiveTile& tile, const instruction::AwaitSignal& await) {
  if (observe(word_at(tile.at(await.flag))) < flag_value(tile.sequence, await.steps)) return false;
  if (await.locates) setup_.locate(await.rank);
  return true;
}

bool Engine::execute(ActiveTile& tile, const instruction::Pack& pack) {
  const std::size_t first = tile.index * setup_.tile_length;
  pack.unpacks ? packer_->unpack(tile.at(pack.packed), first, pack.count, addresses_.of(Area::output))
               : packer_->pack(addresses_.of(Area::input), first, pack.count, tile.at(pack.packed));
  return true;
}

}  // namespace fabmark::coll
