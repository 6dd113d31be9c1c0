#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "coll/request/request.hpp"
#include "coll/runtime/context.hpp"

namespace fabmark::coll {

enum class SampleData {
  fresh,  ///< as in most programs: the inputs are written before each run, and the output is read after it
  untouched,  ///< as with a table that is sent again, or in other suites' benchmarks: only the run touches
              ///< them
};

/// Buffers like those of a request, on which a collective can be timed without touching the caller's data.
class SampleBuffers {
 public:
  /// The length of each block: the request's longest, cut down to where the caches make no more difference.
  static std::size_t count_for(const Context& context, const ValidRequest& request);

  /// All ranks together. Throws a UsageError on all if one lacks the memory.
  SampleBuffers(Context& context, const ValidRequest& like);

  /// The same collective on these buffers.
  const ValidRequest& request() const { return request_; }

  /// The size of all buffers of a rank that has them all.
  std::size_t bytes() const { return bytes_; }

  /// True if the buffers exceed the cache on every rank.
  bool exceeds_cache() const { return bytes_ > context_.cache_share(); }

  /// All ranks together, with a barrier before each run. Returns this rank's times, in ticks of Duration.
  std::vector<std::int64_t> time_runs(const std::function<void()>& run, std::size_t runs,
                                      SampleData data) const;

 private:
  void write_inputs() const;

  Context& context_;
  ValidRequest request_;
  std::size_t bytes_;
  PerArea<std::shared_ptr<std::byte>> memory_;
};

}  // namespace fabmark::coll
