#include "coll/choosing.hpp"
#include "coll/internals.hpp"
#include "coll/tuning_file.hpp"
#include "coll/validation.hpp"
#include "util/deadline.hpp"

namespace fabmark {

using coll::BackendInstance, coll::nobody, coll::Problem, coll::Request, coll::RunStatus, coll::Tiling;

/// Keeps a plan's calls in order, and waits for its back end within the deadline.
class detail::PlanState {
 public:
  PlanState(std::shared_ptr<coll::Context> context, Request request, const Problem& problem)
      : context_(std::move(context)), request_(std::move(request)) {
    const auto make = coll::backend_table.at(static_cast<std::size_t>(request_.options.backend)).second;
    backend = make({*context_, request_, problem});
    tiles = backend->description().tiling.tiles();
    ready_.resize(tiles);
    shares_core_ = backend->description().progress == Progress::server && !context_->placement().spare_core;
  }
  PlanState(const PlanState&) = delete;
  PlanState& operator=(const PlanState&) = delete;
  ~PlanState() {
    if (running_) context_->abandon_run();
    // The back end closes its regions, and only one thread at a time may use their domain. Another plan may
    // be running.
    coll::ProgressThread* thread = context_->busy_progress_thread();
    if (thread != nullptr) thread->pause();
    backend.reset();
    if (thread != nullptr) thread->resume();
  }

  const Request& request() const { return request_; }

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

  void prepare() {
    begin();
    ready_.assign(tiles, false);
    guarded([this] { advance(); });
  }

  void commit(std::size_t tile) {
    require_run("commit");
    require_tile(tile);
    if (ready_[tile]) fail<UsageError>("tile {} is committed twice", tile);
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
    guarded([&] { await(tile + 1); });
    end_after(tile);
  }

  bool test(std::size_t tile) {
    require_tile(tile);
    if (!running_ && finished_ == tiles) return true;
    require_run("test");
    guarded([this] { advance(); });
    end_after(tile);
    return tile < finished_;
  }

  void require_tile(std::size_t tile) const {
    if (tile >= tiles) fail<UsageError>("there is no tile {}: the plan has tiles 0 to {}", tile, tiles - 1);
  }

 private:
  void require_run(const char* call) const {
    if (!running_) fail<UsageError>("{}() needs a run that prepare() has started", call);
  }

  /// After an error in mid-run the ranks are out of step, so the communicator must refuse further work.
  template <class Work>
  void guarded(const Work& work) try {
    work();
  } catch (...) {
    running_ = false;
    context_->abandon_run();
    throw;
  }

  void begin() {
    context_->require_idle();
    backend->begin();
    context_->begin_run();
    running_ = true;
    committed_ = finished_ = 0;
  }

  bool advance() {
    const RunStatus status = backend->advance();
    finished_ = status.finished;
    return status.moved;
  }

  void await(std::size_t wanted) {
    auto& bootstrap = context_->bootstrap();
    const bootstrap::Activity::Waiting waiting(bootstrap.activity());
    Deadline deadline = bootstrap.deadline(shares_core_);
    for (std::uint32_t empty_polls = 0; finished_ < wanted;) {
      if (advance()) {
        deadline.restart();
        bootstrap.activity().note_progress();
        continue;
      }
      const bool expired = deadline.idle();
      if (!expired && ++empty_polls % 256 != 0) continue;
      const int awaited = backend->awaited();
      bootstrap.activity().set_awaited(awaited);
      if (expired && !bootstrap.extend(deadline, awaited)) {
        fail<FabricError>(
            "{} of {} bytes: {} has waited {} s for {}, which may have died, frozen or not started this run",
            name_of(request_.collective), backend->description().tiling.count * size_of(request_.input.type),
            bootstrap.name(bootstrap.rank()), in_seconds(bootstrap.timeout()),
            awaited == nobody ? "another rank" : bootstrap.name(awaited));
      }
    }
  }

  /// Only asking for the last tile ends a run, so that timing never decides which calls are allowed.
  void end_after(std::size_t tile) {
    if (tile + 1 < tiles || finished_ < tiles) return;
    running_ = false;
    context_->end_run();
  }

  std::shared_ptr<coll::Context> context_;
  Request request_;
  bool shares_core_ = false;  // with the progress thread, which cannot work while this one spins
  bool running_ = false;
  std::vector<bool> ready_;  // by tile, as commits may come in any order
  std::size_t committed_ = 0;
  std::size_t finished_ = 0;

 public:
  std::unique_ptr<BackendInstance> backend;  // after the context and the request, which it uses
  std::size_t tiles = 1;
};

BackendInstance& detail::Internals::backend(const Plan& plan) { return *plan.state_->backend; }

const Request& detail::Internals::request(const Plan& plan) { return plan.state_->request(); }

Plan detail::Internals::make_plan(const Communicator& communicator, Request request) {
  communicator.context_->require_idle();
  const Problem problem = validate(request, communicator.context_->bootstrap());
  apply_tuning_table(*communicator.context_, request, problem);
  request.choices = choices_for(communicator, request, problem);
  return make_plan(communicator, std::move(request), problem);
}

Plan detail::Internals::make_plan(const Communicator& communicator, Request request, const Problem& problem) {
  return Plan(std::make_unique<PlanState>(communicator.context_, std::move(request), problem));
}

Plan::Plan(std::unique_ptr<detail::PlanState> state) : state_(std::move(state)) {}
Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

void Plan::run() { state_->run(); }
void Plan::prepare() { state_->prepare(); }
void Plan::commit(std::size_t tile) { state_->commit(tile); }
void Plan::wait(std::size_t tile) { state_->wait(tile); }
void Plan::wait() { state_->wait(tiles() - 1); }
bool Plan::test(std::size_t tile) { return state_->test(tile); }
std::size_t Plan::tiles() const { return state_->tiles; }
Algorithm Plan::algorithm() const { return state_->backend->description().algorithm; }

Plan::Tile Plan::tile(std::size_t index) const {
  state_->require_tile(index);
  const Tiling& tiling = state_->backend->description().tiling;
  return {index * tiling.length, tiling.length_of(index)};
}

}  // namespace fabmark
