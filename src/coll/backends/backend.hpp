#pragma once

#include <array>
#include <memory>
#include <optional>

#include "coll/request/request.hpp"
#include "coll/runtime/context.hpp"
#include "coll/select/decision.hpp"

namespace fabmark::coll {

/// What a back end has set up for one plan. The plan keeps the calls in order, and does all the waiting:
/// each run is begin(), then commit() and advance() until the last tile has finished.
class BackendInstance {
 public:
  BackendInstance() = default;
  BackendInstance(const BackendInstance&) = delete;
  BackendInstance& operator=(const BackendInstance&) = delete;
  virtual ~BackendInstance() = default;

  virtual void begin() = 0;

  /// The first `tiles` have their input. A back end with one tile may block here until that is finished.
  virtual void commit(std::size_t tiles) = 0;

  /// As commit() for all the plan's `tiles`, but never blocks.
  virtual void start(std::size_t tiles) { commit(tiles); }

  /// Between runs: moves to other buffers, or throws and changes nothing.
  virtual void rebind(const Addresses& /*to*/) {}

  /// Between runs: forgets the buffers until the next rebind().
  virtual void release_buffers() {}

  /// Does what it can without blocking.
  virtual RunStatus advance() = 0;

  /// A whole run in one blocking call, in place of commit() and advance(). False if the back end has none.
  virtual bool run_blocking() { return false; }

  /// The rank and the rail that hold up the run, as far as they are known.
  virtual bootstrap::Awaited awaited() const { return {}; }

  /// The bytes sent to other nodes in all runs, if they are counted.
  virtual std::optional<std::uint64_t> network_bytes() const { return std::nullopt; }

  /// The shared memory that the plan takes on this rank.
  virtual std::size_t scratch_bytes() const { return 0; }
};

/// The context, the request and the decision outlive the instance that is made from them.
struct BackendInputs {
  Context& context;
  const ValidRequest& request;
  const Decision& decision;
  RankSchedule schedule;  ///< the decision's, which is freed as it is turned into instructions
};

using BackendFactory = std::unique_ptr<BackendInstance>(BackendInputs&);

/// The row for the BackendFactory make_NAME_backend, which any file of this folder defines. All ranks call it
/// together.
#define FABMARK_BACKEND(NAME)                 \
  std::pair(                                  \
      #NAME, +[](BackendInputs& inputs) {     \
        BackendFactory make_##NAME##_backend; \
        return make_##NAME##_backend(inputs); \
      })

/// In the order of Backend's enumerators.
inline constexpr std::array backend_table{
    FABMARK_BACKEND(hybrid),
    FABMARK_BACKEND(fabric),
    FABMARK_BACKEND(mpi),
};

}  // namespace fabmark::coll

namespace fabmark {

constexpr auto names_of(Backend) {
  return std::apply([](auto... rows) { return std::array{rows.first...}; }, coll::backend_table);
}

}  // namespace fabmark
