#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <span>

#include "fabmark/buffer.hpp"
#include "fabmark/error.hpp"
#include "fabmark/layout.hpp"
#include "fabmark/options.hpp"
#include "fabmark/plan.hpp"
#include "fabmark/types.hpp"

namespace fabmark {

namespace detail {
class CommunicatorState;
}

/// The ranks of an MPI communicator, with their endpoints, shared memory and progress thread.
///
/// All ranks construct it together, and make each plan together. Making a plan checks that they agree on it,
/// and a mistake on one rank throws on all. Below, n is the length of one rank's block and P the number of
/// ranks. A collective runs in place when its buffers coincide as described; any other overlap is an error.
class Communicator {
 public:
  explicit Communicator(MPI_Comm ranks, const CommunicatorOptions& options = {});

  int rank() const;
  int size() const;

  /// Plans accept any memory, but `hybrid` saves a copy when all their buffers come from here. Not
  /// collective, and as good on every other communicator of the process.
  Buffer allocate(std::size_t bytes);

  /// `x1` has n elements and `out` P * n, of the same or another type; see Order for `x2`.
  /// In place: add-first with `x1` as this rank's block of `out`, or gather-first with `x2` as `out`.
  Plan allgather_add(Input x1, Input x2, Output out, Order order = Order::add_first, const PlanOptions& = {});

  /// n in, P * n out. In place: `in` is this rank's block of `out`.
  Plan allgather(Input in, Output out, const PlanOptions& = {});

  /// n in, n out, with the same bits on every rank and in every run. In place: `in` is `out`.
  Plan allreduce(Input in, Output out, ReduceOp op = ReduceOp::sum, const PlanOptions& = {});

  /// The same over `count` repetitions of a layout, whose offsets count from `in` and `out`.
  Plan allreduce(const void* in, void* out, std::size_t count, const Layout& layout,
                 ReduceOp op = ReduceOp::sum, const PlanOptions& = {});

  /// P * n in, n out. In place: `out` is this rank's block of `in`.
  Plan reduce_scatter(Input in, Output out, ReduceOp op = ReduceOp::sum, const PlanOptions& = {});

  /// n elements, from `root` to all.
  Plan broadcast(Output data, int root, const PlanOptions& = {});

  /// P * n in and out: block r of `in` goes to rank r. In place: `in` is `out`.
  Plan alltoall(Input in, Output out, const PlanOptions& = {});

  Plan barrier(const PlanOptions& = {});

  // The next three ignore the root's buffer on all other ranks.

  /// n in, and n out on the root. In place: the root's `in` is `out`.
  Plan reduce(Input in, Output out, int root, ReduceOp op = ReduceOp::sum, const PlanOptions& = {});

  /// n in, and P * n out on the root. In place: the root's `in` is its block of `out`.
  Plan gather(Input in, Output out, int root, const PlanOptions& = {});

  /// P * n in on the root, and n out. In place: the root's `out` is its block of `in`.
  Plan scatter(Input in, Output out, int root, const PlanOptions& = {});

  /// The length of each rank's block, which may be 0. Each block follows the one before it, with no gap.
  using Counts = std::span<const std::size_t>;

  /// As the calls without the v, for blocks of uneven lengths. All ranks give the same `counts`.
  Plan allgatherv(Input in, Output out, Counts counts, const PlanOptions& = {});
  Plan gatherv(Input in, Output out, Counts counts, int root, const PlanOptions& = {});
  Plan scatterv(Input in, Output out, Counts counts, int root, const PlanOptions& = {});
  Plan reduce_scatterv(Input in, Output out, Counts counts, ReduceOp op = ReduceOp::sum,
                       const PlanOptions& = {});

  /// Each rank gives what it sends to every rank, and what it receives from every rank. Never in place.
  Plan alltoallv(Input in, Output out, Counts sent, Counts received, const PlanOptions& = {});

 private:
  friend struct detail::Internals;
  explicit Communicator(std::shared_ptr<detail::CommunicatorState> state);

  std::shared_ptr<detail::CommunicatorState> state_;
};

}  // namespace fabmark
