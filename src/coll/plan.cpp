#include "coll/internals.hpp"

#include "util/deadline.hpp"
#include "util/units.hpp"

namespace fabmark {
namespace detail {

PlanState::PlanState(std::shared_ptr<Context> context, coll::Request request)
    : context_(std::move(context)), request_(std::move(request)) {
  context_->require_idle();
  bootstrap::MpiBootstrap& bootstrap = context_->bootstrap();
  problem_ = agree_on(request_, bootstrap);
  if (request_.options.backend == Backend::mpi && context_->device_heap() != nullptr) {
    bootstrap.together([&] {
      round_trip_.emplace(request_, problem_, *context_->device_heap(), bootstrap);
      baseline_.emplace(round_trip_->host_request(), round_trip_->host_problem(), bootstrap,
                        context_->threads(), false);
    });
  } else if (request_.options.backend == Backend::mpi) {
    const bool streaming = should_stream(request_, problem_, context_->placement().cache_share);
    bootstrap.together(
        [&] { baseline_.emplace(request_, problem_, bootstrap, context_->threads(), streaming); });
  } else {
    pipeline_.emplace(*context_, request_, problem_);
  }
  tile_length_ = pipeline_ ? pipeline_->tuning.tile_length : baseline_->tile_length();
  if (problem_.count > 0) tiles_ = divide_up(problem_.count, tile_length_);
  ready_.resize(tiles_);
}

PlanState::~PlanState() {
  if (running_) context_->abandon_run();
}

template <class Work>
void PlanState::guarded(const Work& work) {
  try {
    work();
  } catch (...) {
    running_ = false;
    context_->abandon_run();
    throw;
  }
}

void PlanState::run() {
  begin();
  guarded([this] {
    if (baseline_) return run_baseline();
    hand_over(tiles_);
    await(tiles_);
  });
  end_after(tiles_ - 1);
}

void PlanState::prepare() {
  begin();
  ready_.assign(tiles_, false);
  guarded([this] { poll(); });
}

void PlanState::commit(std::size_t tile) {
  require_run("commit");
  require_tile(tile);
  if (ready_[tile]) fail<UsageError>("tile {} is committed twice", tile);
  ready_[tile] = true;
  std::size_t committed = committed_;
  while (committed < tiles_ && ready_[committed]) ++committed;
  guarded([&] {
    hand_over(committed);
    poll();
  });
}

void PlanState::wait(std::size_t tile) {
  require_tile(tile);
  if (!running_ && finished_ == tiles_) return;
  require_run("wait");
  if (tile >= committed_)
    fail<UsageError>("waiting for tile {} would never end: tile {} is not committed", tile, committed_);
  guarded([&] { await(tile + 1); });
  end_after(tile);
}

bool PlanState::test(std::size_t tile) {
  require_tile(tile);
  if (!running_ && finished_ == tiles_) return true;
  require_run("test");
  guarded([this] { poll(); });
  end_after(tile);
  return tile < finished_;
}

void PlanState::begin() {
  if (pipeline_ && request_.options.progress == Progress::server) {
    context_->require_idle();
    server_ = &context_->server();
  }
  context_->begin_run();
  running_ = true;
  committed_ = finished_ = 0;
  if (server_ != nullptr) {
    server_->begin(*pipeline_->engine);
  } else if (pipeline_) {
    pipeline_->engine->begin();
  } else {
    baseline_->begin();
  }
}

void PlanState::hand_over(std::size_t committed) {
  committed_ = committed;
  if (server_ != nullptr) {
    server_->commit(committed);
  } else if (pipeline_) {
    pipeline_->engine->commit(committed);
  } else if (baseline_->has_tiles()) {
    baseline_->commit(committed);
  } else {
    run_baseline();
  }
}

void PlanState::run_baseline() {
  const bootstrap::Activity::Waiting waiting(context_->bootstrap().activity());
  if (round_trip_) round_trip_->to_host();
  baseline_->run();
  if (round_trip_) round_trip_->to_device();
  finished_ = tiles_;
}

bool PlanState::poll() {
  if (server_ != nullptr) {
    finished_ = server_->finished();
    const std::uint32_t motion = server_->motion();
    return std::exchange(server_motion_, motion) != motion;
  }
  const auto advance = [this](auto& engine) {
    const bool moved = engine.advance();
    finished_ = engine.finished();
    return moved;
  };
  return pipeline_ ? advance(*pipeline_->engine) : baseline_->has_tiles() && advance(*baseline_);
}

int PlanState::awaited_rank() const {
  if (server_ != nullptr) return server_->awaited();
  return pipeline_ ? pipeline_->engine->awaited() : -1;
}

void PlanState::await(std::size_t tiles) {
  bootstrap::MpiBootstrap& bootstrap = context_->bootstrap();
  const bootstrap::Activity::Waiting waiting(bootstrap.activity());
  Deadline deadline = bootstrap.deadline(server_ != nullptr && !server_->has_own_core());
  for (std::uint32_t empty_polls = 0; finished_ < tiles;) {
    if (poll()) {
      deadline.restart();
      bootstrap.activity().note_progress();
      continue;
    }
    const bool expired = deadline.idle();
    if (!expired && ++empty_polls % 256 != 0) continue;
    const int awaited = awaited_rank();
    bootstrap.activity().set_awaited(awaited);
    if (expired && !bootstrap.extend(deadline, awaited)) {
      fail<FabricError>(
          "{} of {} bytes: {} has waited {} s for {}, which may have died, frozen or not started this run",
          name_of(problem_.collective), problem_.count * size_of(request_.input.type),
          bootstrap.name(bootstrap.rank()), in_seconds(bootstrap.timeout()),
          awaited < 0 ? "another rank" : bootstrap.name(awaited));
    }
  }
}

/// Only asking for the last tile ends a run, so that which calls are in turn never depends on timing.
void PlanState::end_after(std::size_t tile) {
  if (tile + 1 < tiles_ || finished_ < tiles_) return;
  running_ = false;
  context_->end_run();
}

void PlanState::require_tile(std::size_t tile) const {
  if (tile >= tiles_) fail<UsageError>("there is no tile {}: the plan has tiles 0 to {}", tile, tiles_ - 1);
}

void PlanState::require_run(const char* call) const {
  if (!running_) fail<UsageError>("{}() needs a run that prepare() has started", call);
}

Plan::Tile PlanState::tile(std::size_t index) const {
  require_tile(index);
  return {index * tile_length_, std::min(tile_length_, problem_.count - index * tile_length_)};
}

}  // namespace detail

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
std::size_t Plan::tiles() const { return state_->tiles(); }
Plan::Tile Plan::tile(std::size_t index) const { return state_->tile(index); }

Algorithm Plan::algorithm() const {
  return state_->pipeline() ? state_->pipeline()->tuning.algorithm : Algorithm::automatic;
}

}  // namespace fabmark
