#pragma once

#include <cstddef>

#include "coll/algorithms/task.hpp"
#include "fabmark/options.hpp"
#include "transport/provider.hpp"

namespace fabmark::coll {

/// The choices that only affect speed. All ranks make the same ones.
struct Tuning {
  Algorithm algorithm;
  std::size_t tile_length;  ///< in elements
  std::size_t lanes;        ///< the most tiles under way at once
  bool through_memory;      ///< ranks of a node talk through shared memory, not through libfabric
  bool direct;              ///< and reach into each other's buffers, instead of staging through scratch
  bool streaming;           ///< final results are stored past the cache
  bool streams_sent;        ///< also those that are then sent through libfabric
};

/// What all ranks have found out together.
struct TuningInputs {
  std::size_t input_element_size;
  bool shared_buffers;  ///< all come from the communicator
  bool outgrows_cache;
  bool on_device;
  const transport::Provider* provider;  ///< null if nothing goes through libfabric
};

Tuning tune(const Problem& problem, const topo::Topology& topology, const PlanOptions& options,
            const TuningInputs& found);

}  // namespace fabmark::coll
