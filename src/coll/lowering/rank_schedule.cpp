#include "coll/lowering/rank_schedule.hpp"

#include <algorithm>
#include <deque>

#include "coll/algorithms/catalog.hpp"

namespace fabmark::coll {
namespace {

/// Where a result is computed from the caller's inputs alone, the neighbour pulls those and computes it too.
/// Then no rank stores to lines that another has cached.
ScheduledStep from_sources(ScheduledStep send, const Step& computed) {
  if (computed.left.area != Area::input || computed.right.area == Area::scratch ||
      computed.target.area != Area::output || computed.receives())
    return send;
  send.left = computed.left;
  send.right = computed.right;
  send.fusable = false;
  return send;
}

/// The steps of the task's rank: all of them, or only those with one `peer`.
std::vector<ScheduledStep> steps_for(Task& task, const Strategy& strategy, std::optional<int> peer = {}) {
  const topo::Topology& topology = task.topology;
  Steps algorithm = steps_of(task, strategy.algorithm);
  std::optional<BufferRef> bounce;  // shared by consecutive sends of the same data
  ScheduledStep last;
  Step computed;
  std::vector<ScheduledStep> steps;
  while (const Step* next = algorithm.next()) {
    if (does_nothing(*next, task)) continue;
    ScheduledStep step{*next};
    step.number = last.number + 1;
    step.local = step.peer != nobody && strategy.shared_memory &&
                 topology.node_of(step.peer) == topology.node_of(task.rank);
    if (step.sends()) {
      const bool follows = last.number > 0 && last.length == step.length;
      const bool repeats = follows && last.sends() && last.left == step.left;
      step.fusable = repeats ? last.fusable : follows && last.computes() && last.target == step.left;
      if (!repeats) bounce.reset();
      if (step.local && !strategy.zero_copy && !strategy.single_copy && step.left.area != Area::scratch) {
        if (!bounce) bounce = task.new_scratch(step.length);
        step.bounce = bounce;
      }
    } else if (step.receives() && (!step.local || strategy.single_copy) && step.kind != Step::Kind::receive) {
      step.bounce = task.new_scratch(step.length, step.wide_sources);
    }
    if (!peer || step.peer == peer)
      steps.push_back(step.local && step.fusable && strategy.pulls ? from_sources(step, computed) : step);
    if (step.computes()) computed = *next;
    last = step;
  }
  steps.shrink_to_fit();
  return steps;
}

/// Pairs each of the rank's local steps with the peer's, and marks the messages that are pushed or read.
void match_local_steps(TileSteps& tile, int rank, Collective collective, const Strategy& strategy) {
  // Messages between two ranks match in order.
  std::map<std::pair<int, bool>, std::deque<std::uint32_t>> unmatched;
  for (const auto& [peer, steps] : tile) {
    for (std::uint32_t i = 0; i < steps.size(); ++i) {
      if (steps[i].peer == rank) unmatched[{peer, steps[i].sends()}].push_back(i);
    }
  }
  for (ScheduledStep& step : tile.at(rank)) {
    if (!step.local) continue;
    std::deque<std::uint32_t>& queue = unmatched.at({step.peer, !step.sends()});
    step.partner = queue.front();
    queue.pop_front();
    const ScheduledStep& partner = tile.at(step.peer)[step.partner];
    const ScheduledStep& sender = step.sends() ? step : partner;
    const ScheduledStep& receiver = step.sends() ? partner : step;
    // A gather's root would pull all blocks one after another, where their owners can copy them all at once.
    const bool can_push =
        sender.fusable || (collective == Collective::gather && sender.left.area == Area::input);
    step.pushed = strategy.zero_copy && !strategy.pulls && can_push && receiver.kind == Step::Kind::receive &&
                  receiver.target.area != Area::scratch;
    step.read =
        strategy.single_copy && step.receives() && step.length > 0 && sender.left.area != Area::scratch;
  }
}

/// Whatever is stored for a neighbour is streamed, since a core on another cache loads it faster from memory.
/// Stores::streaming adds the results that this rank does not read again.
void mark_streaming_stores(std::vector<ScheduledStep>& steps, const Strategy& strategy) {
  std::set<std::pair<Area, std::size_t>> read_later;
  bool delivered = false;  // a send that follows is fused into this step's kernel
  bool pulled = false;     // a send that follows lets a neighbour load this step's target
  for (std::size_t i = steps.size(); i-- > 0;) {
    ScheduledStep& step = steps[i];
    const bool copied = step.local && (step.bounce || step.pushed);
    if (step.sends()) {
      step.streams = copied && !step.fusable;
    } else if (step.local ? step.length > 0 && step.kind != Step::Kind::term && !step.pushed &&
                                !(step.read && step.copies())
                          : step.computes()) {
      step.streams_own = step.target.area == Area::scratch
                             ? pulled
                             : strategy.stores == Stores::streaming &&
                                   !read_later.contains({step.target.area, step.target.offset});
      step.streams = step.streams_own || delivered;
    }
    delivered = step.fusable && (delivered || copied);
    pulled = step.fusable && (pulled || (step.local && !copied));
    if (step.fusable && (step.local ? copied : strategy.streams_sent)) continue;
    for (const BufferRef& source : {step.left, step.right}) read_later.emplace(source.area, source.offset);
  }
}

void add_tile(RankSchedule& schedule, Task task, const Strategy& strategy) {
  TileSteps& tile = schedule.tiles.emplace_back();
  std::vector<ScheduledStep>& steps = tile[task.rank] = steps_for(task, strategy);
  for (const ScheduledStep& step : steps) {
    if (!step.local || tile.contains(step.peer)) continue;
    Task neighbours_task(task, task.topology, step.peer);
    tile[step.peer] = steps_for(neighbours_task, strategy, task.rank);
    schedule.neighbours.insert(step.peer);
  }
  match_local_steps(tile, task.rank, task.collective, strategy);
  if (strategy.stores != Stores::ordinary) mark_streaming_stores(steps, strategy);

  std::size_t sends = 0;
  std::size_t receives = 0;
  for (const ScheduledStep& step : steps) {
    if (!step.local && step.peer != nobody) ++(step.sends() ? sends : receives);
    schedule.pushes |= step.pushed && step.receives();
    schedule.reads |= step.read;
    schedule.streams |= step.streams;
  }
  schedule.messages = std::max({schedule.messages, sends, receives});
  schedule.scratch = std::max(schedule.scratch, task.scratch_used());
}

}  // namespace

RankSchedule schedule_rank(Problem problem, const topo::Topology& topology, const Strategy& strategy,
                           int rank) {
  problem.fuses_sends = strategy.shared_memory && !strategy.single_copy;
  problem.shared_memory = strategy.shared_memory;
  problem.packed = problem.packed && !strategy.zero_copy;
  problem.first_length = strategy.tiling.length;
  RankSchedule schedule;
  for (const std::size_t tile : {std::size_t{0}, strategy.tiling.tiles() - 1}) {
    const bool differs = problem.length != strategy.tiling.length_of(tile) || problem.counts != nullptr;
    if (!schedule.tiles.empty() && (tile == 0 || !differs)) break;
    problem.tile = tile;
    problem.length = strategy.tiling.length_of(tile);
    add_tile(schedule, Task(problem, topology, rank), strategy);
  }
  return schedule;
}

}  // namespace fabmark::coll
