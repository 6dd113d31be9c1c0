#pragma once

#include <optional>
#include <span>

#include "coll/request/choices.hpp"
#include "coll/request/problem.hpp"
#include "compute/layout/layouts.hpp"
#include "fabmark/buffer.hpp"

namespace fabmark::coll {

/// What one rank's caller asks a plan to do. Buffers that the collective lacks stay empty.
struct Request {
  Collective collective;
  PlanOptions options;
  Output output{nullptr, 0, DataType::fp32};
  Input input{nullptr, 0, output.type};
  ReduceOp op = ReduceOp::sum;
  Input addend{nullptr, 0, input.type};
  int root = 0;

  /// With a layout, a buffer's `data` is the origin of its offsets, and its `count` is in items.
  std::optional<Layout> layout;
  compute::Footprint footprint;  ///< of `count` items; validate() fills it in

  Choices choices;  ///< choices_for() adds to them, and tune() has rules for those that stay empty
  std::size_t tuning_line = 0;  ///< of the tuning table, if that has set a choice or the algorithm

  /// One of the caller's three buffers.
  Input buffer(Area area) const {
    if (area == Area::output) return output;
    return area == Area::input ? input : addend;
  }

  std::byte* data(Area area) const { return static_cast<std::byte*>(const_cast<void*>(buffer(area).data)); }

  /// A buffer from its lowest element to its highest, with any gaps.
  std::span<std::byte> bytes(Area area) const {
    const auto [address, count, type] = buffer(area);
    if (!layout || count == 0) return {data(area), count * size_of(type)};
    const auto element = static_cast<std::ptrdiff_t>(size_of(type));
    return {data(area) + footprint.first * element, data(area) + footprint.last * element};
  }

  /// Messages and scratch hold the input's type, except that add-first casts before it sends.
  DataType type_of(Area area) const {
    if (area != Area::scratch && area != Area::message) return buffer(area).type;
    return collective == Collective::add_first ? output.type : input.type;
  }
};

}  // namespace fabmark::coll
