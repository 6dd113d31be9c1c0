#pragma once

#include <memory>

#include "coll/runtime/context.hpp"

namespace fabmark::coll {

/// Buffers like those of a request, on which a collective can be timed without touching the caller's data.
class SampleBuffers {
 public:
  /// The problem with blocks of one length, cut down to a size beyond which the caches make no more
  /// difference.
  static Problem shortened(const Context& context, const Request& request, Problem problem);

  /// All ranks together. Throws a UsageError on all if one lacks the memory.
  SampleBuffers(Context& context, Request like, const Problem& problem, bool shared);

  const Request& request() const { return request_; }
  const Problem& problem() const { return problem_; }

  /// Of all the buffers of this rank.
  std::size_t bytes() const { return bytes_; }

  /// Whether they do on every rank.
  bool outgrow_cache() const { return outgrow_cache_; }

  void write_inputs() const;
  void read_output() const;

 private:
  Request request_;
  Problem problem_;
  bool is_root_;
  std::size_t bytes_;
  bool outgrow_cache_;
  PerArea<std::shared_ptr<std::byte>> memory_;
};

}  // namespace fabmark::coll
