#include "coll/plan/internals.hpp"
#include "coll/plan/validation.hpp"
#include "util/deadline.hpp"

namespace fabmark {

using coll::Area, coll::BackendInstance, coll::Decision, coll::nobody, coll::RunStatus, coll::ValidRequest;

/// Keeps a plan's calls in order, and waits for its back end within the deadline.
///
/// The runs of a communicator take place one after another, in the order in which they were started. Some
/// providers stall a connection on a message that has no receive yet, so a later run must not overtake.
class detail::PlanState {
 public:
  PlanState(std::shared_ptr<CommunicatorState> context, ValidRequest valid, Decision decided)
      : context_(std::move(context)), request(std::move(valid)), decision(std::move(decided)) {
    coll::BackendInputs inputs{*context_, request, decision, std::move(decision.schedule)};
    backend = coll::backend_table.at(static_cast<std::size_t>(request.options.backend)).second(inputs);
    ready_.resize(tiles);
    threaded_ = request.options.progress == Progress::server && request.options.backend != Backend::mpi;
  }
  PlanState(const PlanState&) = delete;
  PlanState& operator=(const PlanState&) = delete;
  ~PlanState() {
    if (running_) abandon();
    // The back end closes its regions, and only one thread at a time may use their domain. Another plan may
    // be running.
    const coll::ProgressThread::Pause pause(context_->progress_thread_if_started());
    backend.reset();
  }

  /// Throws unless the communicator can take a new run or plan, and completes the runs that are before it.
  static void take_turn(CommunicatorState& context) {
    context.require_idle();
    while (!context.started.empty()) context.started.front()->finish();
  }

  void run() {
    begin();
    committed_ = tiles;
    guarded([this] {
      if (backend->run_blocking()) {
        finished_ = tiles;
      } else {
        backend->commit(tiles);
        await(tiles);
      }
    });
    end_after(tiles - 1);
  }

  void start() {
    require_no_run();
    context_->require_idle();
    running_ = true;
    committed_ = tiles;
    finished_ = 0;
    launched_ = false;
    context_->started.splice(context_->started.end(), queue_entry_);
    guarded([this] {
      launch_what_is_due();
      advance_started();
    });
  }

  void rebind(Input in, Input addend, Output out) {
    require_no_run();
    context_->require_unbroken();
    const coll::Addresses to{address_for(Area::input, in), address_for(Area::addend, addend),
                             address_for(Area::output, out)};
    validate_addresses(request, to, context_->bootstrap().rank());
    backend->rebind(to);
  }

  void rebind(const void* in, void* out) {
    context_->require_idle();
    backend->rebind({in, nullptr, out});
  }

  void prepare() {
    begin();
    ready_.assign(tiles, false);
    guarded([this] { advance(); });
  }

  void commit(std::size_t tile) {
    require_run("commit");
    require_tile(tile);
    if (tile < committed_ || ready_[tile]) fail<UsageError>("tile {} is committed twice", tile);
    ready_[tile] = true;
    while (committed_ < tiles && ready_[committed_]) ++committed_;
    guarded([this] {
      backend->commit(committed_);
      advance();
    });
  }

  void wait(std::size_t tile) {
    require_tile(tile);
    if (!running_ && finished_ == tiles) return;
    require_run("wait");
    if (tile >= committed_)
      fail<UsageError>("waiting for tile {} would never end: tile {} is not committed", tile, committed_);
    while (is_queued() && context_->started.front() != this) context_->started.front()->finish();
    guarded([&] { await(tile + 1); });
    end_after(tile);
  }

  bool test(std::size_t tile) {
    require_tile(tile);
    if (!running_ && finished_ == tiles) return true;
    require_run("test");
    guarded([this] {
      if (!context_->started.empty()) {
        advance_started();
      } else if (finished_ < tiles) {
        advance();
      }
    });
    end_after(tile);
    return tile < finished_;
  }

  void require_tile(std::size_t tile) const {
    if (tile >= tiles) fail<UsageError>("there is no tile {}: the plan has tiles 0 to {}", tile, tiles - 1);
  }

 private:
  void require_run(const char* call) const {
    context_->require_unbroken();
    if (!running_) fail<UsageError>("{}() needs a run that prepare() or start() has begun", call);
  }

  void require_no_run() const {
    if (running_ && !context_->broken())
      fail<UsageError>("a run of this plan is under way: wait() for it first");
  }

  /// Null for a buffer that this rank does not have.
  template <class Void>
  Void* address_for(Area area, Elements<Void> given) const {
    const auto& bootstrap = context_->bootstrap();
    if (coll::BlockList(request.problem, area, bootstrap.rank(), bootstrap.size()).size() == 0)
      return nullptr;
    const Input planned = request.buffer(area);
    if (given.count == planned.count && given.type == planned.type) return given.data;
    fail<UsageError>("`{}` has {} elements of {}, but the plan was made for {} of {}",
                     buffer_name(request.collective, area), given.count, name_of(given.type), planned.count,
                     name_of(planned.type));
  }

  /// After an error in mid-run the ranks are out of step, so the communicator must refuse further work.
  template <class Work>
  void guarded(const Work& work) try {
    work();
  } catch (...) {
    abandon();
    throw;
  }

  void abandon() {
    running_ = false;
    context_->started.clear();
    context_->abandon_run();
  }

  void begin() {
    require_no_run();
    take_turn(*context_);
    backend->begin();
    context_->begin_run();
    running_ = exclusive_ = true;
    committed_ = finished_ = 0;
  }

  bool is_queued() const { return queue_entry_.empty(); }

  void finish() {
    guarded([this] { await(tiles); });
  }

  /// The oldest run goes to its back end. So do the next ones, as long as the progress thread keeps their
  /// order.
  void launch_what_is_due() {
    for (PlanState* plan : context_->started) {
      if (!plan->threaded_ && plan != context_->started.front()) return;
      if (!std::exchange(plan->launched_, true)) {
        plan->backend->begin();
        plan->backend->start(plan->tiles);
      }
      if (!plan->threaded_) return;
    }
  }

  void advance_started() {
    for (PlanState* last = nullptr; !context_->started.empty() && context_->started.front() != last;)
      (last = context_->started.front())->advance();
  }

  bool advance() {
    const RunStatus status = backend->advance();
    finished_ = status.finished;
    if (finished_ == tiles && is_queued()) {
      queue_entry_.splice(queue_entry_.end(), context_->started, context_->started.begin());
      launch_what_is_due();
    }
    return status.moved;
  }

  void await(std::size_t wanted) {
    constexpr std::uint32_t short_wait_polls = 128;
    auto& bootstrap = context_->bootstrap();
    const bootstrap::Activity::Waiting waiting(bootstrap.activity());
    // A progress thread that has no core of its own cannot work while this one spins.
    Deadline deadline = bootstrap.deadline(threaded_ && !context_->placement().spare_core);
    for (std::uint32_t empty_polls = 0; finished_ < wanted;) {
      if (advance()) {
        deadline.restart();
        bootstrap.activity().note_progress();
        continue;
      }
      const bool expired = deadline.idle();
      // A poll that gives the core away is a long wait already.
      if (++empty_polls >= short_wait_polls || context_->oversubscribed()) context_->while_waiting.run();
      if (!expired && empty_polls % short_wait_polls != 0) continue;
      const auto [awaited, rail] = backend->awaited();
      bootstrap.set_awaited(awaited, rail);
      if (expired && !bootstrap.extend(deadline, awaited)) {
        fail<FabricError>(
            "{} of {} bytes: {} has waited {} s for {}{}, which may have died, frozen or not started this "
            "run",
            name_of(request.collective), request.problem.count * size_of(request.input.type),
            bootstrap.name(bootstrap.rank()), in_seconds(bootstrap.timeout()),
            awaited == nobody ? "another rank" : bootstrap.name(awaited), bootstrap.activity().over(rail));
      }
    }
  }

  /// Only asking for the last tile ends a run, so that timing never decides which calls are allowed.
  void end_after(std::size_t tile) {
    if (tile + 1 < tiles || finished_ < tiles) return;
    running_ = false;
    if (std::exchange(exclusive_, false)) context_->end_run();
  }

  std::shared_ptr<CommunicatorState> context_;
  bool threaded_ = false;
  bool running_ = false;
  bool exclusive_ = false;  // the run is from run() or prepare(), and no other may start beside it
  bool launched_ = false;   // a run from start() has been given to the back end
  // Lent to the communicator's queue, so that start() allocates nothing.
  std::list<PlanState*> queue_entry_{this};
  std::vector<bool> ready_;  // by tile, as commits may come in any order
  std::size_t committed_ = 0;
  std::size_t finished_ = 0;

 public:
  const ValidRequest request;
  Decision decision;
  const std::size_t tiles = decision.strategy.tiling.tiles();
  std::unique_ptr<BackendInstance> backend;  // last, as it uses the context, the request and the decision
};

const ValidRequest& detail::Internals::request(const Plan& plan) { return plan.state_->request; }
const Decision& detail::Internals::decision(const Plan& plan) { return plan.state_->decision; }
BackendInstance& detail::Internals::backend(const Plan& plan) { return *plan.state_->backend; }

Plan detail::Internals::make_plan(const Communicator& communicator, coll::Request request) {
  PlanState::take_turn(*communicator.state_);
  return make_valid_plan(communicator, validate(std::move(request), *communicator.state_));
}

Plan detail::Internals::make_valid_plan(const Communicator& communicator, ValidRequest request) {
  const auto carry_out = [&](ValidRequest valid, Decision decision) {
    return Plan(std::make_unique<PlanState>(communicator.state_, std::move(valid), std::move(decision)));
  };
  Decision decision = communicator.state_->selector.resolve(request, carry_out);
  return carry_out(std::move(request), std::move(decision));
}

void detail::Internals::rebind(Plan& plan, const void* in, void* out) { plan.state_->rebind(in, out); }

Plan::Plan(std::unique_ptr<detail::PlanState> state) : state_(std::move(state)) {}
Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

void Plan::run() { state_->run(); }
void Plan::start() { state_->start(); }
void Plan::rebind(Input in, Output out) { state_->rebind(in, {nullptr, 0, in.type}, out); }
void Plan::rebind(Input x1, Input x2, Output out) { state_->rebind(x1, x2, out); }
void Plan::prepare() { state_->prepare(); }
void Plan::commit(std::size_t tile) { state_->commit(tile); }
void Plan::wait(std::size_t tile) { state_->wait(tile); }
void Plan::wait() { state_->wait(tiles() - 1); }
bool Plan::test(std::size_t tile) { return state_->test(tile); }
std::size_t Plan::tiles() const { return state_->tiles; }
Algorithm Plan::algorithm() const { return state_->decision.choices.algorithm; }

Plan::Tile Plan::tile(std::size_t index) const {
  state_->require_tile(index);
  const coll::Tiling& tiling = state_->decision.strategy.tiling;
  return {index * tiling.length, tiling.length_of(index)};
}

}  // namespace fabmark
