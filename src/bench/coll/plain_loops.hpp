#pragma once

#include <span>
#include <vector>

#include "coll/runtime/workspace.hpp"

namespace fabmark::bench {

enum class PlainLoop {
  push,         ///< a result is computed once, and stored to all that need it
  pull,         ///< it is computed once, and loaded by all that need it
  pull_inputs,  ///< each rank computes its whole output from the inputs of all
};

constexpr auto names_of(PlainLoop) { return std::array{"push", "pull", "pull-inputs"}; }

/// A collective as one would write it by hand for the shared buffers of one node: a loop over whole blocks,
/// between barriers. It uses the library's kernels, but none of its algorithms, engine or choices.
class PlainLoops {
 public:
  struct Way {
    PlainLoop loop;
    coll::Stores stores;
  };

  /// All ranks together. The request must outlive it, and `count` is the length of a block.
  PlainLoops(coll::Context& context, const coll::ValidRequest& request, std::size_t count);

  std::vector<Way> ways() const;
  void run(Way way);

 private:
  std::byte* at(int rank, coll::Area area, std::size_t element) const;
  void store(const compute::Kernel& kernel, const std::byte* left, const std::byte* right,
             std::span<std::byte* const> targets, std::size_t count, coll::Stores stores) const;
  std::span<std::byte* const> outputs(bool of_all_ranks, std::size_t element);
  void barrier();

  void add_first(Way way);
  void allreduce(Way way);
  void reduce_to_root(Way way);
  std::size_t slice_start(int rank) const;
  void reduce(std::size_t from, std::size_t to, std::size_t count, Way way);
  void move_block(int from, int to, coll::Stores stores);

  bootstrap::MpiBootstrap& bootstrap_;
  const coll::ValidRequest& request_;
  compute::Threads threads_;
  int rank_;
  int ranks_;
  std::size_t count_;
  coll::Workspace workspace_;
  std::vector<coll::PerArea<std::byte*>> bases_;  // by rank
  compute::Kernel copy_;
  compute::Kernel combine_;
  std::vector<std::byte*> targets_;
  std::uint64_t barriers_ = 0;
};

}  // namespace fabmark::bench
