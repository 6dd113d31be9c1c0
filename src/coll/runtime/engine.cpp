#include "coll/runtime/engine.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "coll/runtime/gaps.hpp"
#include "coll/runtime/network.hpp"

namespace fabmark::coll {
namespace {

void publish(std::uint64_t& word, std::uint64_t value) {
  std::atomic_ref(word).store(value, std::memory_order_release);
}

std::uint64_t observe(std::uint64_t& word) { return std::atomic_ref(word).load(std::memory_order_acquire); }

void prefetch_for_store(const std::byte* address) {
#ifdef __x86_64__
  // For generic x86-64 the built-in asks only for a shared copy.
  asm("prefetchw %0" : : "m"(*address));
#else
  __builtin_prefetch(address, 1);
#endif
}

std::uint64_t& word_at(std::byte* address) { return *reinterpret_cast<std::uint64_t*>(address); }

/// Flags only ever grow, so they are never reset, and a neighbour that has gone further satisfies a wait too.
std::uint64_t flag_value(std::uint64_t turn, std::uint32_t lines) { return (turn + 1) << 23 | lines; }

}  // namespace

Engine::Engine(Setup setup, const Request& request, const Workspace& workspace)
    : setup_(std::move(setup)),
      request_(request),
      slots_(workspace.slots()),
      flag_(workspace.flag(setup_.rank)),
      reclaimed_bytes_(workspace.small_slot_bytes()),
      finished_tiles_(workspace.finished_tiles(setup_.rank)),
      lanes_(setup_.lanes) {
  if (request.layout) packer_.emplace(*request.layout);
  if (setup_.device != nullptr) device_.emplace(*setup_.device, setup_.lanes, setup_.programs);
  std::set<int> readers;
  std::size_t receives = 0;
  std::size_t sends = 0;
  for (const Program& program : setup_.programs) {
    readers.insert(program.scratch_readers.begin(), program.scratch_readers.end());
    receives = std::max(receives, program.receives.size());
    sends = std::max(sends, program.sends);
    for (const Instruction& each : program.instructions) {
      const auto* compute = std::get_if<instruction::Compute>(&each);
      if (compute != nullptr) targets_.resize(std::max(targets_.size(), compute->targets.size()));
    }
  }
  for (const int rank : readers) readers_.push_back({rank, &workspace.finished_tiles(rank)});
  for (Lane& lane : lanes_) {
    lane.receives = std::vector<transport::Operation>(receives);
    lane.sends = std::vector<transport::Operation>(sends);
    lane.destinations.resize(sends);
  }
}

bool Engine::advance() {
  bool moved = open_lanes();
  for (std::size_t tile = finished_; tile < opened_; ++tile) {
    if (setup_.endpoint != nullptr) moved |= post_receives(lane_of(tile));
  }
  for (std::size_t tile = finished_; tile < std::min(opened_, committed_); ++tile)
    moved |= run(lane_of(tile));
  moved |= retire_lanes();
  if (setup_.endpoint != nullptr && finished_ < setup_.tiles) moved |= setup_.endpoint->progress();
  return moved;
}

void Engine::compute_unsynchronised() {
  for (Lane lane; lane.tile < tiles(); ++lane.tile) {
    lane.slot = lane.tile & (slots_ - 1);
    for (const Instruction& each : program_of(lane.tile).instructions) {
      if (const auto* compute = std::get_if<instruction::Compute>(&each)) execute(lane, *compute);
      if (const auto* pack = std::get_if<instruction::Pack>(&each)) execute(lane, *pack);
      if (const auto* unpack = std::get_if<instruction::Unpack>(&each)) execute(lane, *unpack);
    }
  }
}

bool Engine::open_lanes() {
  const std::size_t before = opened_;
  while (opened_ < setup_.tiles && opened_ - finished_ < lanes_.size() && slot_is_free(next_turn_)) {
    Lane& lane = lane_of(opened_);
    lane.tile = opened_++;
    lane.program = &program_of(lane.tile);
    lane.turn = next_turn_++;
    lane.slot = lane.turn & (slots_ - 1);
    lane.next = lane.receives_posted = lane.receives_taken = lane.sends_posted = lane.sends_done = 0;
    if (lane.program->invites_stores) execute(lane, instruction::Signal{0});
  }
  return opened_ != before;
}

bool Engine::slot_is_free(std::uint64_t turn) {
  for (Reader& reader : readers_) {
    if (reader.last_seen + slots_ > turn) continue;
    reader.last_seen = observe(*reader.finished_tiles);
    if (reader.last_seen + slots_ <= turn) return false;
  }
  return true;
}

bool Engine::post_receives(Lane& lane) {
  transport::Endpoint& endpoint = *setup_.endpoint;
  const transport::Endpoint::Counts& counts = endpoint.counts();
  const std::size_t before = lane.receives_posted;
  for (std::size_t& i = lane.receives_posted; i < lane.program->receives.size(); ++i) {
    const Message& message = lane.program->receives[i];
    if (counts.receives_posted - counts.receives_done >= endpoint.limits().receive_queue ||
        !endpoint.post_receive({lane.at(message.place), message.bytes}, *message.region, message.peer,
                               Network::tag(message.rank, setup_.plan_number, lane.turn), lane.receives[i])) {
      break;
    }
  }
  return lane.receives_posted != before;
}

bool Engine::run(Lane& lane) {
  const std::vector<Instruction>& instructions = lane.program->instructions;
  const std::size_t before = lane.next;
  const auto step = [&](const auto& instruction) { return execute(lane, instruction); };
  while (lane.next < instructions.size() && std::visit(step, instructions[lane.next])) ++lane.next;
  return lane.next != before;
}

bool Engine::retire_lanes() {
  const std::size_t before = finished_;
  for (; finished_ < std::min(opened_, committed_); ++finished_) {
    Lane& lane = lane_of(finished_);
    while (lane.sends_done < lane.sends_posted && lane.sends[lane.sends_done].done()) ++lane.sends_done;
    if (lane.next < lane.program->instructions.size() || lane.sends_done < lane.sends_posted) break;
    publish(finished_tiles_, lane.turn + 1);
    // The neighbours still cache the next slot from its last use, and would delay every store to it.
    const std::byte* next_slot = flag_.at(0, next_turn_ & (slots_ - 1));
    for (std::size_t at = 0; at < reclaimed_bytes_; at += cache_line) prefetch_for_store(next_slot + at);
  }
  return finished_ != before;
}

int Engine::awaited() const {
  if (finished_ == opened_) {
    const auto lags = [this](const Reader& reader) { return reader.last_seen + slots_ <= next_turn_; };
    const auto reader = std::find_if(readers_.begin(), readers_.end(), lags);
    return reader == readers_.end() ? -1 : reader->rank;
  }
  const Lane& lane = lanes_[finished_ & (lanes_.size() - 1)];
  if (lane.next == lane.program->instructions.size()) {
    return lane.sends_done < lane.sends_posted ? lane.destinations[lane.sends_done] : -1;
  }
  const Instruction& next = lane.program->instructions[lane.next];
  if (std::holds_alternative<instruction::OnDevice>(next)) return setup_.rank;
  if (const auto* send = std::get_if<instruction::Send>(&next)) return send->message.rank;
  if (const auto* await = std::get_if<instruction::AwaitMessage>(&next)) return await->rank;
  if (const auto* await = std::get_if<instruction::AwaitSignal>(&next)) return await->rank;
  return -1;
}

bool Engine::execute(Lane& lane, const instruction::Compute& compute) {
  if (setup_.across_gaps) {
    compute_across_gaps(compute, *packer_, lane.tile, lane.slot);
    return true;
  }
  const std::span targets(targets_.data(), compute.targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) targets[i] = lane.at(compute.targets[i]);
  compute.kernel({lane.at(compute.left), lane.at(compute.right), targets, compute.count, compute.streaming},
                 setup_.threads);
  return true;
}

bool Engine::execute(Lane& lane, const instruction::Send& send) {
  transport::Endpoint& endpoint = *setup_.endpoint;
  const transport::Endpoint::Counts& counts = endpoint.counts();
  const Message& message = send.message;
  const transport::Endpoint::ConstBytes data(lane.at(message.place), message.bytes);
  const transport::Tag tag = Network::tag(setup_.rank, setup_.plan_number, lane.turn);
  if (send.injected) {
    if (!endpoint.inject(data, message.peer, tag)) return false;
  } else {
    if (counts.transmits_posted - counts.transmits_done >= endpoint.limits().transmit_queue ||
        !endpoint.post_send(data, *message.region, message.peer, tag, lane.sends[lane.sends_posted])) {
      return false;
    }
    lane.destinations[lane.sends_posted++] = message.rank;
  }
  if (send.leaves_node) network_bytes_ += message.bytes;
  return true;
}

bool Engine::execute(Lane& lane, const instruction::AwaitMessage&) {
  if (lane.receives_taken == lane.receives_posted || !lane.receives[lane.receives_taken].done()) return false;
  ++lane.receives_taken;
  return true;
}

bool Engine::execute(Lane& lane, const instruction::Signal& signal) {
  publish(word_at(lane.at(flag_)), flag_value(lane.turn, signal.lines));
  return true;
}

bool Engine::execute(Lane& lane, const instruction::AwaitSignal& await) {
  return observe(word_at(lane.at(await.flag))) >= flag_value(lane.turn, await.lines);
}

bool Engine::execute(Lane& lane, const instruction::Pack& pack) {
  packer_->pack(static_cast<const std::byte*>(request_.input.data), lane.tile * setup_.tile_length,
                pack.count, lane.at(pack.packed));
  return true;
}

bool Engine::execute(Lane& lane, const instruction::Unpack& unpack) {
  packer_->unpack(lane.at(unpack.packed), lane.tile * setup_.tile_length, unpack.count,
                  static_cast<std::byte*>(request_.output.data));
  return true;
}

}  // namespace fabmark::coll
