#include "pmpi/call.hpp"

#include <cstring>
#include <limits>

#include "bootstrap/mpi_bootstrap.hpp"
#include "coll/runtime/shared_heap.hpp"

namespace fabmark::pmpi {
namespace {

std::optional<ReduceOp> operation_of(MPI_Op op) {
  if (op == MPI_SUM) return ReduceOp::sum;
  if (op == MPI_MAX) return ReduceOp::max;
  if (op == MPI_MIN) return ReduceOp::min;
  return op == MPI_PROD ? std::optional(ReduceOp::prod) : std::nullopt;
}

std::optional<DataType> element_of(MPI_Datatype type, ReduceOp op) {
  static_assert(sizeof(int) == 4 && sizeof(long) == 8);
  if (type == MPI_DOUBLE) return DataType::fp64;
  if (type == MPI_FLOAT) return DataType::fp32;
  if (type == MPI_INT || type == MPI_INT32_T) return DataType::int32;
  if (type == MPI_LONG || type == MPI_LONG_LONG || type == MPI_INT64_T) return DataType::int64;
  // Sums and products wrap round, and so have the same bits with and without a sign.
  if (op != ReduceOp::sum && op != ReduceOp::prod) return std::nullopt;
  if (type == MPI_UNSIGNED || type == MPI_UINT32_T) return DataType::int32;
  if (type == MPI_UNSIGNED_LONG || type == MPI_UNSIGNED_LONG_LONG || type == MPI_UINT64_T)
    return DataType::int64;
  return std::nullopt;
}

/// The standard defines no sum of MPI_CHAR, but its libraries do, and OSU's benchmarks use it.
bool is_8_bit_integer(MPI_Datatype type) {
  return type == MPI_CHAR || type == MPI_SIGNED_CHAR || type == MPI_UNSIGNED_CHAR || type == MPI_INT8_T ||
         type == MPI_UINT8_T;
}

/// Empty unless each block is a whole number of the smallest elements, and MPI_Pack could take them all.
std::optional<Operand> moved_blocks(const void* address, int count, MPI_Datatype type, int blocks) {
  constexpr MPI_Count limit = std::numeric_limits<int>::max();
  MPI_Count size = 0;
  if (count <= 0 || type == MPI_DATATYPE_NULL || PMPI_Type_size_x(type, &size) != MPI_SUCCESS)
    return std::nullopt;
  if (size <= 0 || size > limit || size * count > limit || size * count * blocks > limit ||
      size * count % 2 != 0)
    return std::nullopt;
  const auto all = static_cast<std::size_t>(count) * blocks;
  return Operand{const_cast<void*>(address), all, type, all * size};
}

/// A derived type with no gap may still list its elements in another order, unless it only repeats one.
bool is_contiguous_type(MPI_Datatype type, bool frees_it) {
  int integers = 0;
  int addresses = 0;
  int types = 0;
  int combiner = 0;
  PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
  if (combiner == MPI_COMBINER_NAMED) {
    int size = 0;
    MPI_Aint lower_bound = 0;
    MPI_Aint extent = 0;
    PMPI_Type_size(type, &size);
    PMPI_Type_get_extent(type, &lower_bound, &extent);
    return size == extent;
  }
  MPI_Datatype repeated = MPI_DATATYPE_NULL;
  int repeats = 0;
  MPI_Aint unused = 0;
  if (combiner == MPI_COMBINER_CONTIGUOUS || combiner == MPI_COMBINER_DUP)
    PMPI_Type_get_contents(type, integers, 0, 1, &repeats, &unused, &repeated);
  if (frees_it) PMPI_Type_free(&type);
  return repeated != MPI_DATATYPE_NULL && is_contiguous_type(repeated, true);
}

}  // namespace

bool Operand::is_contiguous() const {
  return bytes == 0 || type == MPI_BYTE || is_contiguous_type(type, false);
}

bool Operand::is_shared() const {
  return bytes == 0 || coll::SharedHeap::of_this_process().segment_of(memory());
}

// Between ranks of one kind of machine, what MPI_Pack writes is the data alone.
void Operand::pack(std::byte* packed, MPI_Comm comm) const {
  if (is_contiguous()) return void(std::memcpy(packed, address, bytes));
  int position = 0;
  bootstrap::check_mpi("MPI_Pack", PMPI_Pack(address, static_cast<int>(count), type, packed,
                                             static_cast<int>(bytes), &position, comm));
}

void Operand::unpack(const std::byte* packed, MPI_Comm comm) const {
  if (is_contiguous()) return void(std::memcpy(address, packed, bytes));
  int position = 0;
  bootstrap::check_mpi("MPI_Unpack", PMPI_Unpack(packed, static_cast<int>(bytes), &position, address,
                                                 static_cast<int>(count), type, comm));
}

std::optional<Call> Caller::reduction(coll::Collective collective, const void* send, void* receive, int count,
                                      MPI_Datatype type, MPI_Op op, int root) const {
  const bool adds_bytes = op == MPI_SUM && count % 4 == 0 && is_8_bit_integer(type);
  if (adds_bytes) count /= 4, type = MPI_INT32_T;
  const std::optional<ReduceOp> operation = operation_of(op);
  const std::optional<DataType> element = operation ? element_of(type, *operation) : std::nullopt;
  if (!element || count <= 0 || root < 0 || root >= ranks) return std::nullopt;
  const auto blocks_at = [&](const void* address, std::size_t blocks) {
    const std::size_t bytes = blocks * count * size_of(*element);
    return Operand{const_cast<void*>(address), bytes, MPI_BYTE, bytes};
  };
  const bool in_place = send == MPI_IN_PLACE;
  Call call{{static_cast<std::size_t>(count), root, collective, *element, *operation}};
  call.signature.adds_bytes = adds_bytes;
  const Operand input = blocks_at(in_place ? receive : send, blocks_of(collective, ranks).input);
  // Only the root of a reduce knows whether it is in place. The algorithms let its two buffers be one.
  call.signature.in_place = in_place && collective != coll::Collective::reduce;
  (call.signature.in_place ? call.receive : call.send) = input;
  if (!call.signature.in_place && (collective != coll::Collective::reduce || rank == root))
    call.receive = blocks_at(receive, 1);
  return call;
}

std::optional<Call> Caller::exchange(coll::Collective collective, const void* send, int send_count,
                                     MPI_Datatype send_type, void* receive, int receive_count,
                                     MPI_Datatype receive_type) const {
  const std::optional<Operand> received = moved_blocks(receive, receive_count, receive_type, ranks);
  if (!received) return std::nullopt;
  const bool in_place = send == MPI_IN_PLACE;
  const int sent_blocks = collective == coll::Collective::alltoall ? ranks : 1;
  const std::optional<Operand> sent =
      in_place ? Operand{} : moved_blocks(send, send_count, send_type, sent_blocks);
  if (!sent || (!in_place && sent->bytes * ranks != received->bytes * sent_blocks)) return std::nullopt;
  return Call{{.count = received->bytes / ranks / 2, .collective = collective, .in_place = in_place},
              *sent,
              *received};
}

std::optional<Call> Caller::broadcast(void* data, int count, MPI_Datatype type, int root) const {
  const std::optional<Operand> all = moved_blocks(data, count, type, 1);
  if (!all || root < 0 || root >= ranks) return std::nullopt;
  return Call{{all->bytes / 2, root, coll::Collective::broadcast}, {}, *all};
}

}  // namespace fabmark::pmpi
