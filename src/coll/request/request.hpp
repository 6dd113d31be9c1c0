#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "coll/request/blocks.hpp"
#include "coll/request/choices.hpp"
#include "compute/layout/layouts.hpp"
#include "fabmark/buffer.hpp"

namespace fabmark::coll {

/// Which of MPI's three calls for a collective the `mpi` back end makes.
enum class MpiCall { blocking, nonblocking, persistent };

constexpr auto names_of(MpiCall) { return std::array{"blocking", "nonblocking", "persistent"}; }

/// Where the caller's three buffers start. Rebinding a plan changes these, and nothing else.
struct Addresses {
  const void* input;
  const void* addend;
  void* output;

  std::byte* of(Area area) const {
    if (area == Area::output) return static_cast<std::byte*>(output);
    return static_cast<std::byte*>(const_cast<void*>(area == Area::input ? input : addend));
  }
};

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

  /// For uneven blocks, their lengths by rank. An alltoall sends `counts` and receives `receive_counts`.
  std::optional<std::vector<std::size_t>> counts;
  std::vector<std::size_t> receive_counts;

  // The public API does not offer these. All ranks must give the same.
  Choices choices;
  MpiCall mpi_call = MpiCall::blocking;
  bool adds_bytes = false;  ///< each int32 of a sum holds four 8-bit integers

  Addresses addresses() const { return {input.data, addend.data, output.data}; }

  bool sums() const { return op == ReduceOp::sum || op == ReduceOp::avg; }

  /// One of the caller's three buffers.
  Input buffer(Area area) const {
    if (area == Area::output) return output;
    return area == Area::input ? input : addend;
  }

  /// Messages and scratch hold the input's type, except that add-first casts before it sends.
  DataType type_of(Area area) const {
    if (area != Area::scratch && area != Area::message) return buffer(area).type;
    return collective == Collective::add_first ? output.type : input.type;
  }
};

/// A request that all ranks have checked, with what they found out. Nothing changes it from then on.
struct ValidRequest : Request {
  Problem problem;
  bool shared_buffers = false;           ///< all buffers of all ranks are in shared memory
  bool same_gaps = true;                 ///< all ranks have the same layout, or none
  compute::Footprint footprint;          ///< of the layout's items
  std::shared_ptr<Counts> owned_counts;  ///< what problem.counts points to

  /// A buffer from its lowest element to its highest, with any gaps.
  std::span<std::byte> bytes(Area area, const Addresses& at) const {
    const auto [address, count, type] = buffer(area);
    if (!layout || count == 0) return {at.of(area), count * size_of(type)};
    const auto element = static_cast<std::ptrdiff_t>(size_of(type));
    return {at.of(area) + footprint.first * element, at.of(area) + footprint.last * element};
  }
};

}  // namespace fabmark::coll
