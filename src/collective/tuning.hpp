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

/// What all ranks have found out together.
struct Circumstances {
  std::size_t input_element_size;
  bool shared_buffers;  ///< all come from the communicator
  bool outgrows_cache;
  bool copying_provider;  ///< a transfer is one copy by the receiver, which nothing can overlap
};

Tuning tune(const schedule::Problem& problem, const schedule::Shape& shape, const PlanOptions& options,
            const Circumstances& found);

}  // namespace fabmark
