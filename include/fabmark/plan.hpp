#pragma once

#include <cstddef>
#include <memory>

#include "fabmark/buffer.hpp"
#include "fabmark/options.hpp"

namespace fabmark {

namespace detail {
class PlanState;
struct Internals;
}  // namespace detail

/// One collective of a fixed size, made once by a Communicator and run any number of times.
///
/// All ranks run the plans of a communicator in the same order, and from one thread at a time.
/// A call out of turn throws a UsageError and changes nothing. After a FabricError, or once a plan has been
/// destroyed in mid-run, the communicator refuses further work.
///
/// MPI cannot cancel a collective. So destroying a plan of the `mpi` back end in mid-run waits, up to the
/// timeout, for the tiles that it has started. If other ranks have not started them by then, buffers that are
/// not from Communicator::allocate must stay allocated until MPI_Finalize.
class Plan {
 public:
  /// Elements [first, first + count) of one rank's block; with uneven counts, of the longest.
  struct Tile {
    std::size_t first;
    std::size_t count;
  };

  Plan(Plan&&) noexcept;
  Plan& operator=(Plan&&) noexcept;
  ~Plan();

  /// Prepares, commits every tile and waits for all.
  void run();

  /// Begins a whole run and returns at once; wait() or test() of the last tile ends it. Any number of plans
  /// may be started, and waited for in any order. With Progress::server they advance while the caller
  /// computes.
  void start();

  /// Between runs, points the plan at other buffers of the same lengths and types. Each rank does so alone,
  /// whenever it likes. A plan that was made in place stays so, and one that was made on memory from
  /// Communicator::allocate needs such memory. A broadcast takes its data as both arguments.
  void rebind(Input in, Output out);
  void rebind(Input x1, Input x2, Output out);

  /// Starts a run that is fed tile by tile, and beside which no other can start: posts receives and moves no
  /// payload. From now on other ranks may write to the output.
  void prepare();

  /// Says that the input of a tile is ready. Tiles may be committed in any order, but travel in the order of
  /// their indices.
  void commit(std::size_t tile);

  /// Returns once this tile and those before it are complete in the output and their input may change again.
  /// All of them must have been committed. Waiting for the last tile ends the run.
  void wait(std::size_t tile);
  void wait();

  /// Advances what it can without blocking. True if wait(tile) would return at once.
  bool test(std::size_t tile);

  std::size_t tiles() const;
  Tile tile(std::size_t index) const;

  /// The algorithm that runs; `automatic` only on the `mpi` back end, where the MPI library chooses.
  Algorithm algorithm() const;

 private:
  friend class Communicator;
  friend struct detail::Internals;
  explicit Plan(std::unique_ptr<detail::PlanState> state);

  std::unique_ptr<detail::PlanState> state_;
};

}  // namespace fabmark
