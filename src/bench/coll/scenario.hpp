#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "bench/coll/sweep_options.hpp"
#include "bench/coll/test_data.hpp"
#include "bench/harness/sweep.hpp"
#include "bench/launch/common_start.hpp"

namespace fabmark::bench {

/// A plan and the back end that made it. Each gets a row.
struct BackendPlan {
  Backend backend;
  Plan plan;
};

/// One collective at one size: its buffers, what goes in, what must come out, and how to plan it.
/// A program fills this in; all back ends then run on the same buffers and data.
class Scenario {
 public:
  Scenario(Job& running, CommonStart& start, const CollectiveOptions& chosen, Size size);

  Job& job;
  CommonStart& common_start;
  const CollectiveOptions& options;
  Communicator& communicator;
  const int rank;
  const int ranks;
  const std::size_t count;

  std::function<Plan(const PlanOptions&)> plan;

  /// Bus bandwidth over algorithm bandwidth, as in nccl-tests.
  double bus_factor = 1;

  /// All ranks together. `describe` is the program's, and calls the functions below.
  void fill_in(const std::function<void(Scenario&)>& describe);

  /// All ranks together. The same program's scenario with other options, which must outlive it.
  std::unique_ptr<Scenario> with(const CollectiveOptions& other, Size size) const;

  /// A buffer of `blocks` times `count` elements, of the kind that --memory and --buffers ask for.
  Output allocate(std::size_t blocks, DataType type);
  Output allocate(std::size_t blocks) { return allocate(blocks, options.type); }

  /// The origin of `count` items of a layout, with a guard on either side.
  std::byte* allocate(const Layout& layout);

  Output block(Output buffer, int index) const;

  /// `block` is rewritten with `data` before every iteration.
  void input(Output block, const TestData& data);
  void input(std::byte* origin, const Layout& layout, const TestData& data);

  /// `block` must hold `data` afterwards. With a layout, the gaps and guards must also be untouched.
  void expect(Output block, const TestData& data);
  void expect(std::byte* origin, const Layout& layout, const TestData& data);

  /// Makes a plan for each back end and algorithm of the options. Where one cannot work between these ranks,
  /// `point` gets a row that says why, unless none can.
  void make_plans(std::size_t tile_bytes, Point& point);
  std::vector<BackendPlan>& plans() { return plans_; }

  /// Rewrites the inputs, so that no back end finds them in a reader's cache. Before a check, poisons the
  /// outputs.
  void prepare(bool for_check);
  std::uint64_t count_wrong();

  /// Loads every element of the result once.
  void read_output() const {
    for (const auto& read : reads_) read();
  }

  std::size_t input_bytes() const { return input_bytes_; }

  /// What algorithm bandwidth counts: the larger of a rank's input and output.
  std::uint64_t payload() const;

 private:
  std::byte* allocate_bytes(std::size_t bytes);

  coll::DeviceHeap* heap_;
  compute::HostView view_;
  std::vector<compute::Allocation> on_device_;
  std::vector<Buffer> shared_;
  std::vector<Pages> private_;
  std::vector<std::function<void()>> poisonings_;
  std::vector<std::function<void()>> fills_;
  std::vector<std::function<std::uint64_t()>> checks_;
  std::vector<std::function<void()>> reads_;
  std::function<void(Scenario&)> describe_;
  std::uint64_t iteration_ = 0;
  std::size_t input_bytes_;
  std::vector<BackendPlan> plans_;  // last, so that they are destroyed before their buffers
};

/// The memory that a scenario's buffers take on one rank.
std::uint64_t scenario_bytes(const CollectiveOptions& options, Size size, int ranks);

}  // namespace fabmark::bench
