#pragma once

#include <cstddef>
#include <memory>

#include "fabmark/options.hpp"

namespace fabmark {

namespace detail {
class PlanState;
struct Internals;
}  // namespace detail

/// One collective on fixed buffers, made once by a Communicator and run any number of times.
///
/// All ranks run the plans of a communicator in the same order, one at a time, and from one thread at a time.
/// A call out of turn throws a UsageError and changes nothing. After a FabricError, or once a plan has been
/// destroyed in mid-run, the communicator refuses further work.
///
/// MPI cannot cancel a collective. So destroying a plan of the `mpi` back end in mid-run waits, up to the
/// timeout, for the tiles that it has started. If other ranks have not started them by then, buffers that are
/// not from Communicator::allocate must stay allocated until MPI_Finalize.
class Plan {
 public:
  /// Elements [first, first + count) of one rank's block.
  struct Tile {
    std::size_t first;
    std::size_t count;
  };

  Plan(Plan&&) noexcept;
  Plan& operator=(Plan&&) noexcept;
  ~Plan();

  /// Prepares, commits every tile and waits for all.
  void run();

  /// Starts a run: posts receives and moves no payload. From now on other ranks may write to the output.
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
