#pragma once

#include <mpi.h>

#include <cstddef>
#include <span>

#include "coll/request/problem.hpp"
#include "pmpi/reason.hpp"

namespace fabmark::pmpi {

/// What is the same in all ranks' calls of a correct program, whatever their buffers and datatypes. So it is
/// all that a rank may decide by without asking the others.
struct Signature {
  coll::Collective collective = coll::Collective::barrier;
  std::size_t count = 0;  ///< elements in a block
  int root = 0;
  DataType type = DataType::fp16;  ///< a collective that only moves data takes it as the smallest elements
  ReduceOp op = ReduceOp::sum;
  bool in_place = false;
  bool adds_bytes = false;  ///< as in a Request

  std::size_t block_bytes() const { return count * size_of(type); }

  /// MPI libraries differ in their order of additions, on NaN, and on sums of bytes that overflow.
  bool may_differ_from_mpi() const { return adds_bytes || type == DataType::fp32 || type == DataType::fp64; }

  /// All of it in one word, which is never 0. A count has at most 31 bits, and a root 20.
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
  std::size_t bytes = 0;  ///< without gaps
  MPI_Datatype type = MPI_BYTE;
  std::size_t type_bytes = 1;

  /// A derived type may have gaps, or list its elements in another order, so it never counts as contiguous.
  bool is_contiguous() const;
  std::span<std::byte> memory() const { return {static_cast<std::byte*>(address), bytes}; }

  /// To and from `bytes` of contiguous memory.
  void pack(std::byte* packed, MPI_Comm comm) const;
  void unpack(const std::byte* packed, MPI_Comm comm) const;
};

/// One call of a collective by the program.
struct Call {
  Signature signature;
  Operand send;
  Operand receive;
  Reason obstacle = Reason::none;  ///< why the library cannot run it. MPI reports wrong arguments
};

/// Describes the calls on one communicator. The arguments are MPI's.
struct Caller {
  int rank = 0;
  int ranks = 0;

  /// An allreduce, a reduce-scatter or a reduce.
  Call describe(coll::Collective collective, const void* send, void* receive, MPI_Count count,
                MPI_Datatype type, MPI_Op op, int root = 0) const;

  /// An allgather or an alltoall.
  Call describe(coll::Collective collective, const void* send, MPI_Count send_count, MPI_Datatype send_type,
                void* receive, MPI_Count receive_count, MPI_Datatype receive_type) const;

  /// A broadcast. Its length is still to be settled, by with_length().
  Call describe(coll::Collective collective, void* data, MPI_Count count, MPI_Datatype type, int root) const;
  static Call with_length(Call broadcast, std::size_t bytes);

  /// A barrier.
  static Call describe(coll::Collective collective) { return {{collective}}; }
};

}  // namespace fabmark::pmpi
