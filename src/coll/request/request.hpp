#pragma once

#include <optional>
#include <span>

#include "bootstrap/mpi_bootstrap.hpp"
#include "coll/algorithms/task.hpp"
#include "fabmark/buffer.hpp"
#include "fabmark/layout.hpp"
#include "fabmark/options.hpp"

namespace fabmark::coll {

/// What a caller asks a plan to do. Buffers that the collective lacks stay empty.
struct Request {
  Collective collective;
  PlanOptions options;
  Output output{nullptr, 0, DataType::fp32};
  Input input{nullptr, 0, output.type};
  Input addend{nullptr, 0, input.type};
  ReduceOp op = ReduceOp::sum;
  int root = 0;

  /// With a layout, the buffers' `data` is its origin and their `count` is in its items.
  std::optional<Layout> layout;

  /// One of the caller's three buffers.
  Input buffer(Area area) const;
  std::span<const std::byte> bytes(Area area) const;

  /// From its lowest element to its highest, with any gaps.
  std::span<const std::byte> footprint(Area area) const;

  /// Messages and scratch hold the input's type, except that add-first casts before it sends.
  DataType type_of(Area area) const;
};

/// Whether the buffers are too large for a cache of this size, so that results are better stored past it. Not
/// so for results that replace their own input, whose cache lines have just been loaded.
bool should_stream(const Request& request, const Problem& problem, std::size_t cache_bytes);

/// Checks the request on every rank and across ranks. The problem's tile is the whole block.
Problem agree_on(const Request& request, bootstrap::MpiBootstrap& bootstrap);

}  // namespace fabmark::coll
