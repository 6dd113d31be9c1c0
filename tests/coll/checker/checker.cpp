#include "coll/checker/checker.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include "coll/algorithms/catalog.hpp"
#include "coll/checker/model.hpp"

namespace fabmark::coll {
namespace {

/// A first-in, first-out queue for each ordered pair of ranks, in one pool.
class Queues {
 public:
  struct Item {
    std::uint32_t offset;
    std::uint32_t length;
    std::uint32_t round;
    Area area;

    BufferRef ref() const { return {area, offset}; }
  };

  explicit Queues(int ranks) : ranks_(static_cast<std::size_t>(ranks)), ends_(ranks_ * ranks_) {}

  bool empty(int from, int to) const { return ends_[index(from, to)].first == 0; }

  void push(int from, int to, BufferRef ref, std::size_t length, std::uint32_t round = 0) {
    if (free_ == 0) {
      free_ = static_cast<std::uint32_t>(cells_.size());
      cells_.emplace_back();
    }
    const std::uint32_t cell = std::exchange(free_, cells_[free_].next);
    cells_[cell] = {
        {static_cast<std::uint32_t>(ref.offset), static_cast<std::uint32_t>(length), round, ref.area}};
    Ends& ends = ends_[index(from, to)];
    (ends.first == 0 ? ends.first : cells_[ends.last].next) = cell;
    ends.last = cell;
  }

  Item pop(int from, int to) {
    std::uint32_t& first = ends_[index(from, to)].first;
    const std::uint32_t cell = first;
    first = std::exchange(cells_[cell].next, std::exchange(free_, cell));
    return cells_[cell].item;
  }

 private:
  struct Cell {
    Item item;
    std::uint32_t next = 0;
  };
  struct Ends {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
  };

  std::size_t index(int from, int to) const { return static_cast<std::size_t>(to) * ranks_ + from; }

  std::size_t ranks_;
  std::vector<Ends> ends_;
  std::vector<Cell> cells_{1};  // cell 0 stands for none
  std::uint32_t free_ = 0;
};

/// The elements that each of a step's sources takes. Both elements of a wide value hold its SymbolicValue.
std::size_t room_of(const Step& step) { return step.length * (step.wide_sources ? 2 : 1); }

class Simulation {
 public:
  Simulation(const AlgorithmFunction& algorithm, const Problem& problem, const topo::Topology& topology,
             Conditions conditions)
      : problem_(problem),
        topology_(topology),
        early_(conditions.delivery == Arrival::early),
        model_(problem, topology),
        sent_(topology.ranks()),
        posted_(early_ ? topology.ranks() : 0),
        turns_(topology.ranks()) {
    std::iota(turns_.begin(), turns_.end(), 0);
    if (conditions.seed != 0) std::shuffle(turns_.begin(), turns_.end(), std::mt19937(conditions.seed));
    for (int rank = 0; rank < topology.ranks(); ++rank) {
      ranks_.emplace_back(algorithm, Task(problem, topology, rank));
      if (early_) post_receives(algorithm, rank);
    }
  }

  /// Lets all ranks but `absent` go as far as they can. Returns a rank that has ended, if any has.
  int run(int absent = nobody) {
    std::deque<int> ready(turns_.begin(), turns_.end());
    int ended = nobody;
    for (; !ready.empty(); ready.pop_front()) {
      if (ready.front() != absent && advance(ready.front(), ready)) ended = ready.front();
    }
    return ended;
  }

  CheckReport conclude() {
    for (int rank = 0; rank < topology_.ranks(); ++rank) {
      const Rank& state = ranks_[rank];
      if (state.step != nullptr) fail<Fault>("deadlock: rank {} waits for rank {}", rank, state.step->peer);
      findings_.messages = std::max(findings_.messages, state.messages);
      findings_.elements_sent = std::max(findings_.elements_sent, state.elements_sent);
      findings_.scratch = std::max<std::uint64_t>(findings_.scratch, state.task.scratch_used());
      findings_.rounds = std::max<std::uint64_t>(findings_.rounds, state.round);
    }
    if (unreceived_ != 0) fail<Fault>("unmatched: {} messages are sent and never received", unreceived_);
    findings_.fault = model_.mistake();
    findings_.orders = model_.orders();
    for (const std::uint32_t order : findings_.orders)
      findings_.roundings = std::max(findings_.roundings, SymbolicValue{0, order}.roundings());
    return findings_;
  }

 private:
  struct Rank {
    Rank(const AlgorithmFunction& algorithm, const Task& share)
        : task(share), steps(algorithm(task)), step(steps.next()) {}

    Task task;
    Steps steps;
    const Step* step;
    std::vector<SymbolicValue> folded;  ///< the terms of the next fold so far
    int waits_for = nobody;
    std::uint32_t round = 0;
    std::uint64_t messages = 0;
    std::uint64_t elements_sent = 0;
  };

  void post_receives(const AlgorithmFunction& algorithm, int rank) {
    Task task(problem_, topology_, rank);
    Steps steps = algorithm(task);
    while (const Step* step = steps.next()) {
      if (!step->receives() || does_nothing(*step, problem_)) continue;
      require_peer(rank, step->peer);
      posted_.push(step->peer, rank, step->kind == Step::Kind::receive ? step->target : BufferRef{},
                   room_of(*step));
    }
  }

  bool advance(int rank, std::deque<int>& ready) {
    Rank& state = ranks_[rank];
    for (; state.step != nullptr; state.step = state.steps.next()) {
      const Step& step = *state.step;
      if (does_nothing(step, problem_)) continue;
      if (step.sends() || step.receives()) require_peer(rank, step.peer);
      if (step.sends()) {
        send_message(rank, step);
        if (ranks_[step.peer].waits_for == rank) {
          ranks_[step.peer].waits_for = nobody;
          ready.push_back(step.peer);
        }
      } else if (step.receives() && sent_.empty(step.peer, rank)) {
        state.waits_for = step.peer;
        return false;
      } else {
        compute(rank, step);
      }
    }
    return true;
  }

  void send_message(int rank, const Step& step) {
    Rank& state = ranks_[rank];
    sent_.push(rank, step.peer, step.left, room_of(step), state.round + 1);
    ++unreceived_;
    ++state.messages;
    state.elements_sent += room_of(step);
    if (topology_.node_of(rank) != topology_.node_of(step.peer))
      findings_.elements_between_nodes += room_of(step);

    if (!early_ || posted_.empty(rank, step.peer)) return;
    const Queues::Item posted = posted_.pop(rank, step.peer);
    if (posted.area != Area::none && posted.length == room_of(step)) {
      std::copy_n(values(rank, step.left, posted.length), posted.length,
                  values(step.peer, posted.ref(), posted.length));
    }
  }

  void compute(int rank, Step step) {
    const SymbolicValue* message = nullptr;
    if (step.receives()) {
      const Queues::Item sent = sent_.pop(step.peer, rank);
      --unreceived_;
      ranks_[rank].round = std::max(ranks_[rank].round, sent.round);
      if (sent.length != room_of(step)) {
        fail<Fault>("unmatched: rank {} sends {} elements where rank {} expects {}", step.peer, sent.length,
                    rank, room_of(step));
      }
      if (early_ && step.kind == Step::Kind::receive) return;
      message = values(step.peer, sent.ref(), sent.length);
    }
    if (step.kind == Step::Kind::pack) step.left = {problem_.in_place ? Area::output : Area::input};
    if (step.kind == Step::Kind::unpack) step.target = {Area::output};

    model_.at(rank, {Area::scratch}, ranks_[rank].task.scratch_used());
    std::vector<SymbolicValue>& folded = ranks_[rank].folded;
    for (const BufferRef& source : {step.left, step.right}) {
      if (source.area == Area::none) continue;
      const SymbolicValue* term = source == incoming ? message : values(rank, source, room_of(step));
      const bool is_first = folded.empty();
      folded.resize(step.length);
      for (std::size_t i = 0; i < step.length; ++i) {
        const SymbolicValue& value = term[step.wide_sources ? 2 * i : i];
        folded[i] = is_first ? value : folded[i] + value;
      }
    }
    if (step.kind == Step::Kind::term) return;

    const bool adds = step.kind == Step::Kind::fold || step.right.area != Area::none;
    const std::size_t room = step.wide_target ? 2 : 1;
    SymbolicValue* target = values(rank, step.target, room * step.length);
    for (std::size_t i = 0; i < room * step.length; ++i) {
      target[i] = folded.at(i / room);
      if (!step.wide_target && (adds || step.wide_sources)) target[i] = target[i].rounded();
      if (step.kind == Step::Kind::divide) target[i] = target[i].divided();
    }
    folded.clear();
  }

  SymbolicValue* values(int rank, BufferRef ref, std::size_t length) {
    const std::span<SymbolicValue> found = model_.at(rank, ref, length);
    if (found.size() != length) fail<Fault>("rank {} reaches past the end of a buffer", rank);
    return found.data();
  }

  void require_peer(int rank, int peer) const {
    if (peer < 0 || peer >= topology_.ranks() || peer == rank)
      fail<Fault>("rank {} has {} as its peer", rank, peer);
  }

  Problem problem_;
  const topo::Topology& topology_;
  bool early_;
  Model model_;
  Queues sent_;
  Queues posted_;
  std::vector<int> turns_;
  std::deque<Rank> ranks_;
  std::uint64_t unreceived_ = 0;
  CheckReport findings_;
};

}  // namespace

CheckReport check(const AlgorithmFunction& algorithm, const Problem& problem, const topo::Topology& topology,
                  Conditions conditions) {
  try {
    // A barrier holds if no rank ends while one is absent. Large groups are sampled.
    const int stride = topology.ranks() <= 128 ? 1 : topology.ranks() / 3;
    for (int absent = 0; problem.collective == Collective::barrier && absent < topology.ranks();
         absent += stride) {
      const int ended = Simulation(algorithm, problem, topology, conditions).run(absent);
      if (ended != nobody) fail<Fault>("rank {} leaves the barrier before rank {} has come", ended, absent);
    }
    Simulation simulation(algorithm, problem, topology, conditions);
    simulation.run();
    return simulation.conclude();
  } catch (const Fault& fault) {
    return {.fault = fault.what()};
  }
}

}  // namespace fabmark::coll
