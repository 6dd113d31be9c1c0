#include "coll/backends/mpi_backend.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "util/units.hpp"

namespace fabmark::coll {
namespace {

MPI_Datatype mpi_type_of(DataType type) {
  const std::array<MPI_Datatype, 6> types{MPI_FLOAT,    MPI_DOUBLE,  MPI_UINT16_T,
                                          MPI_UINT16_T, MPI_INT32_T, MPI_INT64_T};
  return types.at(static_cast<std::size_t>(type));
}

template <DataType Type, ReduceOp Op>
void reduce_for_mpi(void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {
  static const compute::Kernel kernel = compute::Kernel::reduce(Type, Op);
  auto* target = static_cast<std::byte*>(in_out);
  kernel({static_cast<const std::byte*>(in), target, {&target, 1}, static_cast<std::size_t>(*count)});
}

/// MPI has no 16-bit floating-point types, and gives a user's function no context.
template <DataType Type>
MPI_Op create_op(ReduceOp op) {
  constexpr std::array functions{reduce_for_mpi<Type, ReduceOp::sum>, reduce_for_mpi<Type, ReduceOp::prod>,
                                 reduce_for_mpi<Type, ReduceOp::min>, reduce_for_mpi<Type, ReduceOp::max>};
  MPI_Op created = MPI_OP_NULL;
  bootstrap::check_mpi("MPI_Op_create",
                       MPI_Op_create(functions.at(static_cast<std::size_t>(op)), 1, &created));
  return created;
}

int mpi_count(std::size_t count) {
  constexpr auto limit = static_cast<std::size_t>(std::numeric_limits<int>::max());
  if (count > limit)
    fail<UsageError>("the mpi back end takes at most {} elements, not {}: leave it out", limit, count);
  return static_cast<int>(count);
}

}  // namespace

MpiBackend::MpiBackend(const Request& request, const Problem& problem, bootstrap::MpiBootstrap& bootstrap,
                       compute::Threads threads, bool streaming)
    : request_(request),
      bootstrap_(bootstrap),
      threads_(threads),
      in_place_(problem.in_place),
      count_(mpi_count(problem.count)),
      input_(static_cast<const std::byte*>(request.input.data)),
      send_(in_place_ ? MPI_IN_PLACE : input_),
      output_(static_cast<std::byte*>(request.output.data)),
      type_(mpi_type_of(request.type_of(Area::message))),
      op_(std::array<MPI_Op, 4>{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX}.at(
          static_cast<std::size_t>(request.op))),
      add_(compute::Kernel::add(request.input.type, request.output.type)),
      streaming_(streaming && request.collective == Collective::add_first),
      tile_length_(problem.count) {
  const bool gathers_aside = request.collective == Collective::gather_first &&
                             (in_place_ || request.input.type != request.output.type);
  if (gathers_aside || request.layout) {
    const std::size_t bytes = problem.count * problem.element_size * (gathers_aside ? bootstrap.size() : 1);
    require_memory(bytes, "the mpi back end's temporary buffer");
    temporary_ = Pages(bytes);
  }
  if (request.layout) packer_.emplace(*request.layout);
  if (gathers(request.collective) && request.options.tile_bytes != 0 && count_ > 0) cut_into_tiles();

  const DataType type = request.input.type;
  owns_op_ = type == DataType::fp16 || type == DataType::bf16;
  if (owns_op_)
    op_ = type == DataType::fp16 ? create_op<DataType::fp16>(request.op)
                                 : create_op<DataType::bf16>(request.op);
}

MpiBackend::~MpiBackend() {
  if (!bootstrap_.usable()) return;
  if (owns_op_) MPI_Op_free(&op_);
  for (MPI_Datatype& type : tile_types_) {
    if (type != MPI_DATATYPE_NULL) MPI_Type_free(&type);
  }
}

void MpiBackend::run() {
  MPI_Comm comm = bootstrap_.comm();
  if (count_ == 0 && request_.collective != Collective::barrier) return;
  switch (request_.collective) {
    case Collective::add_first:
      return bootstrap::check_mpi("MPI_Allgather", add_first());
    case Collective::gather_first:
      return bootstrap::check_mpi("MPI_Allgather", gather_first());
    case Collective::allgather:
      return bootstrap::check_mpi("MPI_Allgather",
                                  MPI_Allgather(send_, count_, type_, output_, count_, type_, comm));
    case Collective::allreduce:
      return bootstrap::check_mpi("MPI_Allreduce", allreduce());
    case Collective::reduce_scatter:
      return bootstrap::check_mpi("MPI_Reduce_scatter_block", reduce_scatter());
    case Collective::broadcast:
      return bootstrap::check_mpi("MPI_Bcast", MPI_Bcast(output_, count_, type_, request_.root, comm));
    case Collective::alltoall:
      return bootstrap::check_mpi("MPI_Alltoall",
                                  MPI_Alltoall(send_, count_, type_, output_, count_, type_, comm));
    case Collective::barrier:
      return bootstrap::check_mpi("MPI_Barrier", MPI_Barrier(comm));
  }
}

/// `addend` and `target` count elements in those buffers.
void MpiBackend::add(const std::byte* left, std::size_t addend, std::size_t target, std::size_t count) const {
  const auto* right =
      static_cast<const std::byte*>(request_.addend.data) + addend * size_of(request_.addend.type);
  std::byte* sum = output_ + target * size_of(request_.output.type);
  add_({left, right, {&sum, 1}, count, streaming_}, threads_);
}

int MpiBackend::add_first() {
  add(input_, 0, request_.input.count * bootstrap_.rank(), count_);
  return MPI_Allgather(MPI_IN_PLACE, 0, type_, output_, count_, type_, bootstrap_.comm());
}

int MpiBackend::gather_first() {
  const int code = MPI_Allgather(input_, count_, type_, gathered(), count_, type_, bootstrap_.comm());
  add(gathered(), 0, 0, request_.output.count);
  return code;
}

/// MPI's operations are not defined on derived datatypes.
int MpiBackend::allreduce() {
  if (!packer_) return MPI_Allreduce(send_, output_, count_, type_, op_, bootstrap_.comm());
  packer_->pack(input_, 0, count_, temporary_.data());
  const int code = MPI_Allreduce(MPI_IN_PLACE, temporary_.data(), count_, type_, op_, bootstrap_.comm());
  packer_->unpack(temporary_.data(), 0, count_, output_);
  return code;
}

/// In place, MPI leaves the result in the first block and not in the rank's own.
int MpiBackend::reduce_scatter() {
  std::byte* result = in_place_ ? const_cast<std::byte*>(input_) : output_;
  const int code = MPI_Reduce_scatter_block(send_, result, count_, type_, op_, bootstrap_.comm());
  if (result != output_) std::memcpy(output_, result, request_.bytes(Area::output).size());
  return code;
}

/// A tile's datatype is as wide as a block, which puts each rank's tile in that rank's block.
void MpiBackend::cut_into_tiles() {
  tile_length_ =
      std::clamp<std::size_t>(request_.options.tile_bytes / size_of(request_.input.type), 1, count_);
  requests_.assign(divide_up(count_, tile_length_), MPI_REQUEST_NULL);
  const auto block_bytes = static_cast<MPI_Aint>(count_ * size_of(request_.type_of(Area::message)));
  for (const std::size_t which : {0, 1}) {
    MPI_Datatype elements = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(mpi_count(length_of(which * (requests_.size() - 1))), type_, &elements);
    MPI_Type_create_resized(elements, 0, block_bytes, &tile_types_[which]);
    MPI_Type_commit(&tile_types_[which]);
    MPI_Type_free(&elements);
  }
}

std::size_t MpiBackend::length_of(std::size_t tile) const {
  return std::min(tile_length_, count_ - tile * tile_length_);
}

void MpiBackend::commit(std::size_t tiles) {
  for (; started_ < tiles; ++started_) {
    const std::size_t first = started_ * tile_length_;
    const std::size_t length = length_of(started_);
    const std::byte* tile = input_ + first * size_of(request_.input.type);
    const bool adds = request_.collective == Collective::add_first;
    if (adds) add(tile, first, request_.input.count * bootstrap_.rank() + first, length);
    const bool in_output = adds || (in_place_ && request_.collective == Collective::allgather);
    bootstrap::check_mpi("MPI_Iallgather",
                         MPI_Iallgather(in_output ? MPI_IN_PLACE : tile, mpi_count(length), type_,
                                        gathered() + first * size_of(request_.type_of(Area::message)), 1,
                                        tile_types_[started_ + 1 == requests_.size() ? 1 : 0],
                                        bootstrap_.comm(), &requests_[started_]));
  }
}

bool MpiBackend::advance() {
  const std::size_t before = finished_;
  for (int done = 0; finished_ < started_; ++finished_) {
    bootstrap::check_mpi("MPI_Test", MPI_Test(&requests_[finished_], &done, MPI_STATUS_IGNORE));
    if (done == 0) break;
    if (request_.collective != Collective::gather_first) continue;
    for (std::size_t at = finished_ * tile_length_; at < request_.output.count; at += count_) {
      add(gathered() + at * size_of(request_.input.type), at, at, length_of(finished_));
    }
  }
  return finished_ != before;
}

}  // namespace fabmark::coll
