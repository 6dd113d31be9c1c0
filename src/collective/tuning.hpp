#pragma once

#include <cstddef>

#include "fabmark/options.hpp"
#include "schedule/task.hpp"

namespace fabmark {

/// The choices that only affect speed. All ranks make the same ones.
struct Tuning {
  Algorithm algorithm;
  std::size_t tile_length;  ///< in elements
  bool through_memory;      ///< ranks of a node talk through shared memory, not through libfabric
  bool direct;              ///< and reach into each other's buffers, instead of staging through scratch
  bool streaming;           ///< final results are stored past the cache
};

/// `shared_buffers` says that every rank's buffers come from the communicator.
Tuning tune(const schedule::Problem& problem, const schedule::Shape& shape, const PlanOptions& options,
            std::size_t input_element_size, bool shared_buffers);

/// Whether storing this many bytes past the cache is faster than through it.
bool outgrows_cache(std::size_t bytes);

}  // namespace fabmark
