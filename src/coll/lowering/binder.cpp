#include "coll/lowering/binder.hpp"

#include <set>

namespace fabmark::coll {
namespace {

namespace in = instruction;

class Binder : Binding {
 public:
  Binder(const TileSteps& tile, const Binding& binding)
      : Binding(binding), tile_(tile), steps_(tile.at(rank)) {}

  InstructionList bind() && {
    // Most steps give one instruction or two. In a large job, growing the list would set the peak of memory.
    list_.instructions.reserve(2 * steps_.size());
    std::size_t last_pull = last_unanswered_pull();
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const ScheduledStep& step = steps_[i];
      if (const bool unpacks = step.kind == Step::Kind::unpack; unpacks || step.kind == Step::Kind::pack) {
        emit(in::Pack{own(unpacks ? step.left : step.target), step.length, unpacks});
      } else if (step.sends()) {
        step.local ? send_locally(i) : emit_send(step);
      } else if (step.kind == Step::Kind::receive && !step.local) {
        await_message(step, step.target);
      } else if (step.receives() && step.local) {
        receive_locally(i);
      } else {
        if (step.bounce) await_message(step, *step.bounce);
        compute(i, step.bounce ? own(*step.bounce) : TileAddress{});
      }
      if (i >= last_pull && step.kind != Step::Kind::term) {
        emit(in::Signal{1, true});
        last_pull = steps_.size();
      }
    }
    for (const auto& [peer, steps] : pulls_from_buffers_) await_pull(peer, steps);
    // A neighbour that has signalled has begun this run, and cannot end it while this rank needs its buffers.
    for (Instruction& each : list_.instructions) {
      if (auto* await = std::get_if<in::AwaitSignal>(&each))
        await->locates = buffers_used_.erase(await->rank) > 0;
    }
    list_.scratch_readers.assign(scratch_readers_.begin(), scratch_readers_.end());
    return std::move(list_);
  }

 private:
  const ScheduledStep& partner(std::size_t i) const { return tile_.at(steps_[i].peer)[steps_[i].partner]; }

  /// A rank must not end a tile while a neighbour still reads its caller's buffers. Any later send of that
  /// neighbour to it shows that the reading is over. For all other pulls the neighbour signals "done", once.
  /// This is the index of the last such pull, or the number of steps if there is none.
  std::size_t last_unanswered_pull() const {
    std::set<int> answered;
    for (std::size_t i = steps_.size(); i-- > 0;) {
      const ScheduledStep& step = steps_[i];
      if (!step.local) continue;
      if (step.sends()) answered.insert(step.peer);
      if (!answered.contains(step.peer) && !step.pushed && source_of(i).area != Area::scratch) return i;
    }
    return steps_.size();
  }

  /// Waits until the peer has run the step with this number, which pulls from the caller's buffers.
  void await_pull(int peer, std::uint32_t number) {
    for (const ScheduledStep& step : tile_.at(peer)) {
      if (step.sends() && step.number > number) return await_signal(peer, step.number);
    }
    emit(in::AwaitSignal{peer, memory.done_flag(peer), 1});
  }

  /// Where the peer has the data that step `i` receives.
  BufferRef source_of(std::size_t i) const { return partner(i).bounce.value_or(partner(i).left); }

  void send_locally(std::size_t i) {
    const ScheduledStep& step = steps_[i];
    // An earlier send of the same data has filled the bounce buffer, which its peer may be reading by now.
    const bool filled = step.fusable || last_bounce_ == step.bounce;
    if (step.bounce) last_bounce_ = step.bounce;
    const auto copy_to = [&](TileAddress target) {
      const compute::Kernel kernel = kernel_for(copy({Area::message}, step.left, 0));
      emit(in::Compute{kernel, own(step.left), {}, {target}, step.length, step.streams});
    };
    if (step.bounce && !filled) copy_to(own(*step.bounce));
    if (step.pushed && !step.fusable) {
      await_signal(step.peer, 0);
      copy_to(theirs(step.peer, partner(i).target));
    }
    signal(i + 1);
    if (step.pushed) return;
    if (step.bounce || step.left.area == Area::scratch) {
      scratch_readers_.insert(step.peer);
    } else {
      pulls_from_buffers_[step.peer] = partner(i).number;
    }
  }

  void receive_locally(std::size_t i) {
    const ScheduledStep& step = steps_[i];
    const auto terms = terms_to_pull(i);
    // The neighbour's inputs are ready once it has run any step.
    await_signal(step.peer, terms ? 1 : partner(i).number);
    if (step.pushed) {
      list_.accepts_pushes = true;
      return;
    }
    const BufferRef source = source_of(i);
    if (terms) {
      compute(i, kernel_for(combine(step.target, {Area::input}, {Area::input}, 0)), terms->first,
              terms->second);
    } else if (step.read) {
      read(i, source);
    } else if (step.length > 0) {
      compute(i, theirs(step.peer, source));
    }
  }

  /// The addresses of a and b, if step `i` pulls a + b and both are callers' inputs. The receiver then
  /// recomputes the sum from them instead of waiting for the peer.
  std::optional<std::pair<TileAddress, TileAddress>> terms_to_pull(std::size_t i) {
    const ScheduledStep& step = steps_[i];
    if (!strategy.pulls || step.kind != Step::Kind::receive || step.length == 0) return std::nullopt;
    const ScheduledStep& sent = partner(i);
    if (sent.right.area != Area::none)
      return std::pair(theirs(step.peer, sent.left), theirs(step.peer, sent.right));

    if (request.collective != Collective::allreduce || !sent.fusable || step.partner == 0)
      return std::nullopt;
    const ScheduledStep& made = tile_.at(step.peer)[step.partner - 1];
    const BufferRef its_term = made.left == incoming ? made.right : made.left;
    if (made.number + 1 != sent.number || its_term.area != Area::input || !made.receives() ||
        sent.left.area == Area::scratch)
      return std::nullopt;
    for (std::size_t j = i; j-- > 0;) {
      if (steps_[j].peer != step.peer || &partner(j) != &made || steps_[j].left.area != Area::input) continue;
      const std::pair terms(theirs(step.peer, its_term), own(steps_[j].left));
      return made.left == incoming ? std::pair(terms.second, terms.first) : terms;
    }
    return std::nullopt;
  }

  /// A system call can only copy, so an operand of a kernel lands in scratch first.
  void read(std::size_t i, BufferRef source) {
    const ScheduledStep& step = steps_[i];
    const DataType type = request.type_of(source.area);
    const bool only_copies = step.copies() && type == request.type_of(step.target.area);
    const TileAddress landing = own(only_copies ? step.target : step.bounce.value());
    emit(in::Read{step.peer, theirs(step.peer, source), landing, step.length * size_of(type), type});
    if (!only_copies) compute(i, landing);
  }

  void compute(std::size_t i, TileAddress message) {
    const ScheduledStep& step = steps_[i];
    const auto operand = [&](BufferRef ref) { return ref == incoming ? message : own(ref); };
    if (step.kind == Step::Kind::term) {
      terms_.push_back(operand(step.left));
    } else if (step.kind == Step::Kind::fold) {
      compute(i, kernel_for(step), terms_.at(0), terms_.at(1));
    } else {
      compute(i, kernel_for(step), operand(step.left), operand(step.right));
    }
  }

  /// One kernel also stores the result wherever the sends that follow would take it within the node.
  void compute(std::size_t i, const compute::Kernel& kernel, TileAddress left, TileAddress right) {
    const ScheduledStep& step = steps_[i];
    in::Compute work{kernel, left, right, {own(step.target)}, step.length, step.streams, !step.streams_own};
    if (step.kind == Step::Kind::fold) work.further.assign(terms_.begin() + 2, terms_.end());
    terms_.clear();
    std::optional<TileAddress> bounce;
    for (std::size_t j = i + 1; j < steps_.size() && steps_[j].fusable; ++j) {
      const ScheduledStep& sent = steps_[j];
      if (sent.pushed) {
        await_signal(sent.peer, 0);
        work.targets.push_back(theirs(sent.peer, partner(j).target));
      } else if (sent.bounce) {
        bounce = own(*sent.bounce);
      }
    }
    if (bounce) work.targets.push_back(*bounce);
    list_.most_addresses = std::max(list_.most_addresses, work.targets.size() + work.further.size());
    emit(std::move(work));
  }

  DataType type_of(Area area, bool wide) const { return wide ? DataType::fp32 : request.type_of(area); }

  compute::Kernel kernel_for(const Step& step) const {
    const DataType from =
        type_of(step.kind == Step::Kind::fold ? Area::message : step.left.area, step.wide_sources);
    const DataType to = type_of(step.target.area, step.wide_target);
    if (step.kind == Step::Kind::fold)
      return request.adds_bytes ? compute::Kernel::fold_bytes() : compute::Kernel::fold(from, to, request.op);
    if (step.kind == Step::Kind::divide) return compute::Kernel::divide(to, topology.ranks());
    if (step.right.area == Area::none) return compute::Kernel::cast(from, to);
    if (request.adds_bytes) return compute::Kernel::add_bytes();
    return request.sums() ? compute::Kernel::add(from, to) : compute::Kernel::reduce(to, request.op);
  }

  /// The step's data in as few messages as the provider allows. They arrive in order.
  std::vector<Message> messages(const ScheduledStep& step, BufferRef ref) const {
    std::vector<Message> pieces;
    TileAddress address = own(ref);
    std::size_t left = step.length * size_of(type_of(Area::message, step.wide_sources));
    while (true) {
      const std::size_t bytes = std::min(left, fabric.message_limit);
      pieces.push_back({step.peer, address, bytes, &memory.regions[index_of(ref.area)]});
      if (bytes == left) return pieces;
      address.base += bytes;
      left -= bytes;
    }
  }

  void emit_send(const ScheduledStep& step) {
    for (const Message& sent : messages(step, step.left)) {
      emit(in::Send{sent, sent.bytes <= fabric.inject_limit,
                    topology.node_of(step.peer) != topology.node_of(rank)});
      ++list_.sends;
    }
  }

  void await_message(const ScheduledStep& step, BufferRef landing) {
    for (const Message& received : messages(step, landing)) {
      list_.receives.push_back(received);
      emit(in::AwaitMessage{step.peer});
    }
  }

  /// Each store to the flag takes its cache line from the neighbours, so a signal replaces one just before
  /// it.
  void signal(std::size_t steps) {
    std::vector<Instruction>& all = list_.instructions;
    const auto* before = all.empty() ? nullptr : std::get_if<in::Signal>(&all.back());
    if (before != nullptr && !before->done) all.pop_back();
    emit(in::Signal{static_cast<std::uint32_t>(steps)});
  }

  void await_signal(int peer, std::size_t steps) {
    const auto [seen, first] = awaited_.emplace(peer, steps);
    if (!first && seen->second >= steps) return;
    seen->second = steps;
    emit(in::AwaitSignal{peer, memory.flag(peer), static_cast<std::uint32_t>(steps)});
  }

  TileAddress own(BufferRef ref) const { return memory.address(rank, ref); }
  TileAddress theirs(int peer, BufferRef ref) {
    if (ref.area != Area::scratch) buffers_used_.insert(peer);
    return memory.address(peer, ref);
  }
  void emit(Instruction instruction) { list_.instructions.push_back(std::move(instruction)); }

  const TileSteps& tile_;
  const std::vector<ScheduledStep>& steps_;
  std::map<int, std::size_t> awaited_;               // by peer: the steps that it is known to have run
  std::map<int, std::uint32_t> pulls_from_buffers_;  // by peer: the steps it must run before the tile ends
  std::optional<BufferRef> last_bounce_;
  std::vector<TileAddress> terms_;  // of the next fold
  std::set<int> scratch_readers_;
  std::set<int> buffers_used_;  // the neighbours whose callers' buffers this rank reads or writes
  InstructionList list_{.most_addresses = 1};
};

}  // namespace

InstructionList bind(const TileSteps& tile, const Binding& binding) { return Binder(tile, binding).bind(); }

}  // namespace fabmark::coll
