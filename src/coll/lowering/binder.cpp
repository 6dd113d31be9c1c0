#include "coll/lowering/binder.hpp"

#include <deque>
#include <set>

namespace fabmark::coll {
namespace {

namespace in = instruction;
using LineKind = Step::Kind;

class Binder : Binding {
 public:
  Binder(const RankSchedules& drafts, const Binding& binding)
      : Binding(binding), drafts_(drafts), lines_(drafts.at(rank).lines), partners_(lines_.size()) {
    match_local_lines();
    find_final_results();
  }

  Program bind() && {
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      const ScheduledStep& line = lines_[i];
      if (line.kind == LineKind::pack) {
        emit(in::Pack{own(line.target), line.length});
      } else if (line.kind == LineKind::unpack) {
        emit(in::Unpack{own(line.left), line.length});
      } else if (line.sends()) {
        line.local ? offer(i) : emit_send(line);
      } else if (line.kind == LineKind::receive && !line.local) {
        await_message(line, line.target);
      } else if (line.receives() && line.local) {
        take(i);
      } else {
        if (line.bounce) await_message(line, *line.bounce);
        compute(i, line.bounce ? own(*line.bounce) : Place{});
      }
    }
    for (const auto& [peer, lines] : pulls_from_buffers_) await_signal(peer, lines);
    program_.scratch_readers.assign(scratch_readers_.begin(), scratch_readers_.end());
    return std::move(program_);
  }

 private:
  /// Messages between two ranks match in order.
  void match_local_lines() {
    std::map<std::pair<int, bool>, std::deque<std::size_t>> theirs;
    for (const auto& [peer, draft] : drafts_) {
      for (std::size_t i = 0; i < draft.lines.size(); ++i) {
        if (draft.lines[i].peer == rank) theirs[{peer, draft.lines[i].sends()}].push_back(i);
      }
    }
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      if (!lines_[i].local) continue;
      std::deque<std::size_t>& queue = theirs.at({lines_[i].peer, !lines_[i].sends()});
      partners_[i] = queue.front();
      queue.pop_front();
    }
  }

  /// Only a result that this rank does not read again is worth storing past the cache. A neighbour on another
  /// cache loads it faster from memory than from this one.
  void find_final_results() {
    final_.resize(lines_.size());
    std::set<std::pair<Area, std::size_t>> read_later;
    for (std::size_t i = lines_.size(); i-- > 0;) {
      const ScheduledStep& line = lines_[i];
      final_[i] =
          line.target.area != Area::scratch && !read_later.contains({line.target.area, line.target.offset});
      if (line.fresh && (line.local ? line.bounce || pushed(i) : tuning.streams_sent)) continue;
      for (const Region& source : {line.left, line.right}) read_later.emplace(source.area, source.offset);
    }
  }

  const ScheduledStep& partner(std::size_t i) const { return drafts_.at(lines_[i].peer).lines[partners_[i]]; }

  /// For either end of a local message.
  bool pushed(std::size_t i) const {
    const ScheduledStep& sender = lines_[i].sends() ? lines_[i] : partner(i);
    const ScheduledStep& receiver = lines_[i].sends() ? partner(i) : lines_[i];
    return tuning.direct && sender.fresh && receiver.kind == LineKind::receive &&
           receiver.target.area != Area::scratch;
  }

  /// The sender's end of a local message.
  void offer(std::size_t i) {
    const ScheduledStep& line = lines_[i];
    const bool parked = line.fresh || (i > 0 && lines_[i - 1].bounce == line.bounce);
    if (line.bounce && !parked) {
      emit(in::Compute{kernel_for(copy(*line.bounce, line.left, 0)),
                       own(line.left),
                       {},
                       {own(*line.bounce)},
                       line.length,
                       tuning.streaming});
    }
    signal(i + 1);
    if (pushed(i)) return;
    if (line.bounce || line.left.area == Area::scratch) {
      scratch_readers_.insert(line.peer);
    } else {
      pulls_from_buffers_[line.peer] = partners_[i] + 1;
    }
  }

  /// The receiver's end.
  void take(std::size_t i) {
    const ScheduledStep& line = lines_[i];
    await_signal(line.peer, partners_[i] + 1);
    if (pushed(i)) {
      program_.invites_stores = true;
      return;
    }
    const Region source = partner(i).bounce.value_or(partner(i).left);
    if (line.length > 0) compute(i, workspace.place(line.peer, source));
    if (source.area != Area::scratch) signal(i + 1);
  }

  /// The same pass stores the result wherever the sends that follow would take it within the node.
  void compute(std::size_t i, Place message) {
    const ScheduledStep& line = lines_[i];
    const auto operand = [&](Region region) { return region == incoming ? message : own(region); };
    in::Compute pass{kernel_for(line),   operand(line.left), operand(line.right),
                     {own(line.target)}, line.length,        tuning.streaming && final_[i]};
    std::optional<Place> staged;
    for (std::size_t j = i + 1; j < lines_.size() && lines_[j].fresh; ++j) {
      const ScheduledStep& sent = lines_[j];
      if (sent.local && pushed(j)) {
        await_signal(sent.peer, 0);
        pass.targets.push_back(workspace.place(sent.peer, partner(j).target));
      } else if (sent.bounce) {
        staged = own(*sent.bounce);
      }
    }
    if (staged) pass.targets.push_back(*staged);
    emit(std::move(pass));
  }

  compute::Kernel kernel_for(const Step& step) const {
    const DataType from = request.type_of(step.left.area);
    const DataType to = request.type_of(step.target.area);
    if (step.right.area == Area::none) return compute::Kernel::cast(from, to);
    return request.op == ReduceOp::sum ? compute::Kernel::add(from, to)
                                       : compute::Kernel::reduce(to, request.op);
  }

  Message message(const ScheduledStep& line, Region region) const {
    const std::size_t bytes = line.length * size_of(request.type_of(Area::message));
    if (const std::size_t limit = network->provider().limits().message; bytes > limit) {
      fail<UsageError>("a message of {} bytes is above {}'s limit of {}: use smaller tiles", bytes,
                       network->provider().name(), limit);
    }
    return {line.peer, network->peer(line.peer), own(region), bytes, &workspace.region(region.area)};
  }

  /// A run must leave nothing queued in this process, since its caller may next block in MPI. Only shm has
  /// handed an injected message over when the call returns; on other providers, only a completion says so.
  void emit_send(const ScheduledStep& line) {
    const Message sent = message(line, line.left);
    const transport::Provider& provider = network->provider();
    emit(in::Send{sent, provider.is_shared_memory() && sent.bytes <= provider.limits().inject,
                  topology.node_of(line.peer) != topology.node_of(rank)});
    ++program_.sends;
  }

  void await_message(const ScheduledStep& line, Region landing) {
    program_.receives.push_back(message(line, landing));
    emit(in::AwaitMessage{line.peer});
  }

  /// Each store to the flag takes its cache line from the neighbours, so a signal replaces one just before
  /// it.
  void signal(std::size_t lines) {
    std::vector<Instruction>& all = program_.instructions;
    if (!all.empty() && std::holds_alternative<in::Signal>(all.back())) all.pop_back();
    emit(in::Signal{static_cast<std::uint32_t>(lines)});
  }

  void await_signal(int peer, std::size_t lines) {
    const auto [seen, first] = awaited_.emplace(peer, lines);
    if (!first && seen->second >= lines) return;
    seen->second = lines;
    emit(in::AwaitSignal{peer, workspace.flag(peer), static_cast<std::uint32_t>(lines)});
  }

  Place own(Region region) const { return workspace.place(rank, region); }
  void emit(Instruction instruction) { program_.instructions.push_back(std::move(instruction)); }

  const RankSchedules& drafts_;
  const std::vector<ScheduledStep>& lines_;
  std::vector<std::size_t> partners_;
  std::vector<bool> final_;
  std::map<int, std::size_t> awaited_;
  std::map<int, std::size_t> pulls_from_buffers_;  // the tile ends once these peers have got this far
  std::set<int> scratch_readers_;
  Program program_;
};

}  // namespace

Program bind(const RankSchedules& drafts, const Binding& binding) { return Binder(drafts, binding).bind(); }

}  // namespace fabmark::coll
