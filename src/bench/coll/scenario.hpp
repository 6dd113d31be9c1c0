#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "bench/coll/test_data.hpp"
#include "bench/coll/wire_time.hpp"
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
  Group& group;
  const int rank;  ///< this and `ranks` are of the rank's group
  const int ranks;
  const std::size_t count;
  const BlockLengths lengths;

  /// Of all groups together.
  const NodeTraffic traffic;

  /// Comes with what the options say. The program adds its buffers.
  coll::Request request;

  /// All ranks together.
  Plan plan(const PlanOptions& how, const coll::Choices& choices = {}, coll::MpiCall call = {}) const;

  /// Bus bandwidth over algorithm bandwidth, as in nccl-tests.
  double bus_factor = 1;

  /// All ranks together. `describe` is the program's, and calls the functions below.
  void fill_in(const std::function<void(Scenario&)>& describe);

  /// All ranks together. The same program's scenario with other options, which must outlive it.
  std::unique_ptr<Scenario> with(const CollectiveOptions& other, Size size) const;

  /// A buffer of the kind that --memory and --buffers ask for.
  Output allocate_elements(std::size_t elements, DataType type);

  /// A buffer of `blocks` blocks, which is 0, 1 (this rank's own) or `ranks`.
  Output allocate(std::size_t blocks, DataType type);
  Output allocate(std::size_t blocks) { return allocate(blocks, options.type); }

  /// The origin of `count` items of a layout, with a guard on either side.
  std::byte* allocate(const Layout& layout);

  /// Of a buffer that holds the blocks of all ranks.
  Output block(Output buffer, int index) const {
    return part(buffer, starts_[index], starts_[index + 1] - starts_[index]);
  }
  static Output part(Output buffer, std::size_t first, std::size_t elements);

  /// `block` is rewritten with `data` before every iteration.
  void input(Output block, const TestData& data);
  void input(std::byte* origin, const Layout& layout, const TestData& data);

  /// `block` must hold `data` afterwards. With a layout, the gaps and guards must also be untouched.
  void expect(Output block, const TestData& data);
  void expect(std::byte* origin, const Layout& layout, const TestData& data);

  /// Makes a plan for each back end, algorithm and call of MPI. Where one cannot work between these ranks,
  /// `point` gets a row that says why, unless none can.
  void make_plans(std::size_t tile_bytes, std::span<const coll::MpiCall> mpi_calls, Point& point);
  std::vector<BackendPlan>& plans() { return plans_; }

  /// Rewrites the inputs, so that no back end finds them in a reader's cache. Before a check, poisons the
  /// outputs.
  void prepare(bool for_check);

  /// Writes the same inputs as the last prepare().
  void rewrite_inputs();
  std::uint64_t count_wrong();

  /// Loads every element of the result once.
  void read_output() const {
    for (const auto& read : reads_) read();
  }

  /// Reads and writes a block, in host memory or on a device.
  compute::HostView& view() { return view_; }

  std::size_t input_bytes() const { return input_bytes_; }

  /// What algorithm bandwidth counts: the largest input or output of any rank.
  std::uint64_t payload() const;

 private:
  std::byte* allocate_bytes(std::size_t bytes);
  void add_plan(const PlanOptions& how, coll::MpiCall call, Point& point);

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
  std::vector<std::size_t> starts_;  // of each rank's block, and then the end of the last
  std::string refusal_;              // the error of the last back end that was unavailable
  std::uint64_t iteration_;
  std::size_t input_bytes_;
  std::vector<BackendPlan> plans_;  // last, so that they are destroyed before their buffers
};

/// The memory that a scenario's buffers take at most on one rank of a group.
std::uint64_t scenario_bytes(const CollectiveOptions& options, Size size, int ranks);

}  // namespace fabmark::bench
