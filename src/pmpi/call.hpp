#pragma once

#include <mpi.h>

#include <cstddef>
#include <optional>
#include <span>

#include "coll/request/problem.hpp"

namespace fabmark::pmpi {

/// What is the same in all ranks' calls of a correct program, whatever their buffers and datatypes. So it is
/// all that a rank may decide by without asking the others.
struct Signature {
  std::size_t count = 0;  ///< elements in a block
  int root = 0;
  coll::Collective collective = coll::Collective::barrier;
  DataType type = DataType::fp16;  ///< a collective that only moves data takes it as the smallest elements
  ReduceOp op = ReduceOp::sum;
  bool in_place = false;
  bool adds_bytes = false;  ///< as in a Request

  std::size_t block_bytes() const { return count * size_of(type); }

  /// All of it in one word, which is never 0. MPI's counts have 31 bits, and a root has at most 20.
  std::uint64_t key() const {
    std::uint64_t word = 1;
    const auto append = [&word](auto field, int bits) {
      word = word << bits | static_cast<std::uint64_t>(field);
    };
    append(count, 31), append(root, 20), append(collective, 4), append(type, 3), append(op, 3);
    append(in_place, 1), append(adds_bytes, 1);
    return word;
  }
};

/// One of a call's two buffers, with all its blocks. It is empty if this rank has none.
struct Operand {
  void* address = nullptr;
  std::size_t count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  std::size_t bytes = 0;  ///< without gaps

  /// Whether the data lies at `address` in the order in which it is sent, with no gap.
  bool is_contiguous() const;

  // These two are for a contiguous one. An empty one counts as shared.
  bool is_shared() const;
  std::span<std::byte> memory() const { return {static_cast<std::byte*>(address), bytes}; }

  /// To and from `bytes` of contiguous memory.
  void pack(std::byte* packed, MPI_Comm comm) const;
  void unpack(const std::byte* packed, MPI_Comm comm) const;
};

/// A collective that the library can run.
struct Call {
  Signature signature;
  Operand send;
  Operand receive;
};

/// Describes the calls on one communicator. Each is empty if the library has no such collective, or if the
/// arguments are wrong, which MPI then reports.
struct Caller {
  int rank;
  int ranks;

  /// An allreduce, a reduce-scatter or a reduce.
  std::optional<Call> reduction(coll::Collective collective, const void* send, void* receive, int count,
                                MPI_Datatype type, MPI_Op op, int root = 0) const;

  /// An allgather or an alltoall.
  std::optional<Call> exchange(coll::Collective collective, const void* send, int send_count,
                               MPI_Datatype send_type, void* receive, int receive_count,
                               MPI_Datatype receive_type) const;

  std::optional<Call> broadcast(void* data, int count, MPI_Datatype type, int root) const;
};

}  // namespace fabmark::pmpi
