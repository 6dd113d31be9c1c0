#include "pmpi/call.hpp"

#include <cstring>
#include <limits>
#include <optional>

#include "bootstrap/mpi_bootstrap.hpp"
#include "pmpi/common/numbers.hpp"

namespace fabmark::pmpi {
namespace {

using coll::Collective;

/// Of a count, and of the bytes that MPI_Pack takes.
constexpr MPI_Count most = std::numeric_limits<int>::max();

/// Sets the signature's elements and operation, or returns why the library has none that suit.
Reason set_arithmetic(Signature& signature, MPI_Count count, MPI_Datatype type, MPI_Op op) {
  using enum Number::Kind;
  const std::optional<ReduceOp> operation = operation_of(op);
  const Number* number = operation ? find_number(type) : nullptr;
  if (number == nullptr) return Reason::arithmetic;
  if (count <= 0 || count > most / 2) return Reason::length;
  const bool sums = operation == ReduceOp::sum;
  // A complex sum is two real ones. Sums and products wrap round, so a sign does not change their bits.
  if (!sums && (number->kind == complex || (number->kind == without_sign && operation != ReduceOp::prod)))
    return Reason::arithmetic;
  signature.adds_bytes = number->size == 1 && sums && count % 4 == 0;
  const std::optional<DataType> element = signature.adds_bytes ? DataType::int32 : number->element();
  if (!element) return Reason::arithmetic;
  signature.type = *element;
  signature.count = static_cast<std::size_t>(count * number->size) / size_of(*element);
  signature.op = *operation;
  return Reason::none;
}

bool is_predefined(MPI_Datatype type) {
  int combiner = 0;
#if MPI_VERSION >= 4  // the older call is an error on a type from a large-count constructor
  std::array<MPI_Count, 4> unused{};
  PMPI_Type_get_envelope_c(type, unused.data(), &unused[1], &unused[2], &unused[3], &combiner);
#else
  std::array<int, 3> unused{};
  PMPI_Type_get_envelope(type, unused.data(), &unused[1], &unused[2], &combiner);
#endif
  return combiner == MPI_COMBINER_NAMED;
}

/// Empty if there is no data or an argument is wrong. A length beyond `most` stands for any such.
Operand moved_blocks(const void* address, MPI_Count count, MPI_Datatype type, int blocks) {
  MPI_Count size = 0;
  if (count <= 0 || type == MPI_DATATYPE_NULL || PMPI_Type_size_x(type, &size) != MPI_SUCCESS || size <= 0)
    return {};
  const MPI_Count block = std::min(std::min(size, most + 1) * std::min(count, most + 1), most + 1);
  return {const_cast<void*>(address), static_cast<std::size_t>(block * blocks), type,
          static_cast<std::size_t>(size)};
}

/// The library moves whole elements of two bytes.
Reason obstacle_to_moving(std::size_t block_bytes, int blocks) {
  return block_bytes > 0 && block_bytes % 2 == 0 && block_bytes * blocks <= most ? Reason::none
                                                                                 : Reason::length;
}

}  // namespace

bool Operand::is_contiguous() const {
  if (type == MPI_BYTE) return true;
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  PMPI_Type_get_extent(type, &lower_bound, &extent);
  return std::cmp_equal(extent, type_bytes) && is_predefined(type);
}

// Between ranks of one kind of machine, what MPI_Pack writes is the data alone.
void Operand::pack(std::byte* packed, MPI_Comm comm) const {
  if (is_contiguous()) return void(std::memcpy(packed, address, bytes));
  int position = 0;
  bootstrap::check_mpi("MPI_Pack", PMPI_Pack(address, static_cast<int>(bytes / type_bytes), type, packed,
                                             static_cast<int>(bytes), &position, comm));
}

void Operand::unpack(const std::byte* packed, MPI_Comm comm) const {
  if (is_contiguous()) return void(std::memcpy(address, packed, bytes));
  int position = 0;
  bootstrap::check_mpi("MPI_Unpack", PMPI_Unpack(packed, static_cast<int>(bytes), &position, address,
                                                 static_cast<int>(bytes / type_bytes), type, comm));
}

Call Caller::describe(Collective collective, const void* send, void* receive, MPI_Count count,
                      MPI_Datatype type, MPI_Op op, int root) const {
  Call call{{.collective = collective, .root = root}};
  call.obstacle =
      root < 0 || root >= ranks ? Reason::length : set_arithmetic(call.signature, count, type, op);
  const std::size_t block = call.signature.block_bytes();
  // Only the root of a reduce knows that it is in place, and a reduce-scatter's result does not replace the
  // rank's own block. So both are planned with two buffers, which then overlap.
  call.signature.in_place = send == MPI_IN_PLACE && collective == Collective::allreduce;
  if (!call.signature.in_place)
    call.send = {send == MPI_IN_PLACE ? receive : const_cast<void*>(send),
                 block * blocks_of(collective, ranks).input};
  if (collective != Collective::reduce || rank == root) call.receive = {receive, block};
  return call;
}

Call Caller::describe(Collective collective, const void* send, MPI_Count send_count, MPI_Datatype send_type,
                      void* receive, MPI_Count receive_count, MPI_Datatype receive_type) const {
  const bool in_place = send == MPI_IN_PLACE;
  const int sent_blocks = collective == Collective::alltoall ? ranks : 1;
  const Operand sent = in_place ? Operand{} : moved_blocks(send, send_count, send_type, sent_blocks);
  const Operand received = moved_blocks(receive, receive_count, receive_type, ranks);
  const std::size_t block = received.bytes / ranks;
  return {{.collective = collective, .count = block / 2, .in_place = in_place},
          sent,
          received,
          in_place || sent.bytes == block * sent_blocks ? obstacle_to_moving(block, ranks) : Reason::length};
}

Call Caller::describe(Collective collective, void* data, MPI_Count count, MPI_Datatype type, int root) const {
  const Operand all = moved_blocks(data, count, type, 1);
  const bool is_valid = all.bytes > 0 && root >= 0 && root < ranks;
  return {{.collective = collective, .root = root}, {}, all, is_valid ? Reason::none : Reason::length};
}

Call Caller::with_length(Call broadcast, std::size_t bytes) {
  if (bytes > broadcast.receive.bytes)
    fail<UsageError>("the root sends {} bytes, but this rank has room for {}", bytes,
                     broadcast.receive.bytes);
  broadcast.receive.bytes = bytes;
  broadcast.signature.count = bytes / 2;
  broadcast.obstacle = obstacle_to_moving(bytes, 1);
  return broadcast;
}

}  // namespace fabmark::pmpi
