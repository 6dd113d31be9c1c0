#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "coll/request/request.hpp"
#include "coll/runtime/context.hpp"

namespace fabmark::coll {

/// What a back end has set up for one plan. The plan keeps the calls in order, and does all the waiting:
/// each run is begin(), then commit() and advance() until the last tile has finished.
class BackendInstance {
 public:
  /// What really runs. A back end fills in what applies to it.
  struct Description {
    Tiling tiling;
    Algorithm algorithm = Algorithm::automatic;  ///< `automatic` if another library chooses
    std::optional<Progress> progress;            ///< empty if the back end has no such choice
    std::string provider;                        ///< empty if nothing goes through libfabric
    std::string device_path;                     ///< how device memory gets to other ranks
    std::size_t scratch_bytes = 0;
    Choices choices;   ///< those that apply to the plan
    std::string note;  ///< why a slower way than the usual one runs, if one does
  };

  BackendInstance() = default;
  BackendInstance(const BackendInstance&) = delete;
  BackendInstance& operator=(const BackendInstance&) = delete;
  virtual ~BackendInstance() = default;

  const Description& description() const { return description_; }

  virtual void begin() = 0;

  /// The first `tiles` have their input. A back end with one tile may block here until that is finished.
  virtual void commit(std::size_t tiles) = 0;

  /// Commits all tiles, and never blocks.
  virtual void start() { commit(description_.tiling.tiles()); }

  /// Between runs: the request names other buffers. Changes nothing if it throws.
  virtual void rebind() {}

  /// Between runs: forgets the buffers until the next rebind().
  virtual void release_buffers() {}

  /// Does what it can without blocking.
  virtual RunStatus advance() = 0;

  /// A whole run in one blocking call, in place of commit() and advance(). False if the back end has none.
  virtual bool run_blocking() { return false; }

  /// The rank that holds up the run, if that is known.
  virtual int awaited() const { return nobody; }

  /// The bytes sent to other nodes in all runs, if they are counted.
  virtual std::optional<std::uint64_t> network_bytes() const { return std::nullopt; }

 protected:
  Description description_;
};

/// The context and the request outlive the instance that is made from them.
struct BackendInputs {
  Context& context;
  const Request& request;
  const Problem& problem;
};

using BackendFactory = std::unique_ptr<BackendInstance>(const BackendInputs&);

/// The row for the BackendFactory make_NAME_backend, which any file of this folder defines. All ranks call it
/// together.
#define FABMARK_BACKEND(NAME)                   \
  std::pair(                                    \
      #NAME, +[](const BackendInputs& inputs) { \
        BackendFactory make_##NAME##_backend;   \
        return make_##NAME##_backend(inputs);   \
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
