#pragma once

#include <memory>
#include <optional>
#include <span>

#include "coll/request/blocks.hpp"
#include "coll/request/choices.hpp"
#include "compute/layout/layouts.hpp"
#include "fabmark/buffer.hpp"

namespace fabmark::coll {

/// Which of MPI's three calls for a collective the `mpi` back end makes.
enum class MpiCall { blocking, nonblocking, persistent };

constexpr auto names_of(MpiCall) { return std::array{"blocking", "nonblocking", "persistent"}; }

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

  /// Uneven lengths by rank, in the caller's memory, which only validate() reads. An alltoall has both.
  std::optional<std::span<const std::size_t>> given_counts;
  std::span<const std::size_t> given_receive_counts;

  // validate() fills these in.
  compute::Footprint footprint;    ///< of `count` items
  std::shared_ptr<Counts> counts;  ///< null if all blocks are of one length
  bool shared_buffers = false;     ///< all buffers of all ranks are in shared memory
  bool same_gaps = true;           ///< all ranks have the same layout, or none

  Choices choices;          ///< choices_for() adds to them, and tune() has rules for those that stay empty
  bool adds_bytes = false;  ///< for the engine: each int32 of a sum stands for four 8-bit integers
  MpiCall mpi_call = MpiCall::blocking;
  std::size_t tuning_line = 0;  ///< of the tuning table, if that has set a choice or the algorithm

  /// Empties the buffer that only the root has, unless this rank is the root.
  void drop_roots_buffer(int rank) {
    if (rank == root) return;
    if (roots_area(collective) == Area::input) input = {nullptr, 0, output.type};
    if (roots_area(collective) == Area::output) output = {nullptr, 0, input.type};
  }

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
