#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "coll/backends/mpi_backend.hpp"
#include "coll/backends/engine_backend.hpp"
#include "coll/backends/mpi_on_device.hpp"
#include "fabmark/communicator.hpp"

namespace fabmark::detail {

/// What is behind a Plan: the order of its calls, the waiting, and the choice of who drives the engine.
class PlanState {
 public:
  PlanState(std::shared_ptr<Context> context, coll::Request request);
  PlanState(const PlanState&) = delete;
  PlanState& operator=(const PlanState&) = delete;
  ~PlanState();

  void run();
  void prepare();
  void commit(std::size_t tile);
  void wait(std::size_t tile);
  bool test(std::size_t tile);

  std::size_t tiles() const { return tiles_; }
  Plan::Tile tile(std::size_t index) const;

  /// Empty on the `mpi` back end.
  const std::optional<coll::Pipeline>& pipeline() const { return pipeline_; }

 private:
  void begin();

  void hand_over(std::size_t committed);
  void run_baseline();
  bool poll();
  int awaited_rank() const;
  void await(std::size_t tiles);
  void end_after(std::size_t tile);
  void require_tile(std::size_t tile) const;
  void require_run(const char* call) const;
  template <class Work>
  void guarded(const Work& work);

  std::shared_ptr<Context> context_;
  coll::Request request_;
  coll::Problem problem_;
  std::optional<coll::RoundTrip> round_trip_;
  std::optional<coll::MpiBackend> baseline_;
  std::optional<coll::Pipeline> pipeline_;
  std::size_t tile_length_ = 0;
  std::size_t tiles_ = 1;

  coll::ProgressThread* server_ = nullptr;  // of the current run
  std::uint32_t server_motion_ = 0;
  bool running_ = false;
  std::vector<bool> ready_;  // by tile, as commits may come in any order
  std::size_t committed_ = 0;
  std::size_t finished_ = 0;
};

/// Lets the benchmarks see what the public classes hide.
struct Internals {
  static Communicator communicator_over(std::shared_ptr<Context> context) {
    return Communicator(std::move(context));
  }
  static Context& context(const Communicator& communicator) { return *communicator.context_; }
  static const PlanState& state(const Plan& plan) { return *plan.state_; }
  static Plan make_plan(const Communicator& communicator, coll::Request request) {
    return Plan(std::make_unique<PlanState>(communicator.context_, std::move(request)));
  }
};

}  // namespace fabmark::detail
