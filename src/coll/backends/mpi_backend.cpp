#include "coll/backends/mpi_backend.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "coll/tuning/tuning.hpp"
#include "compute/cpu/kernel.hpp"
#include "compute/cpu/pack.hpp"

namespace fabmark::coll {
namespace {

using bootstrap::check_mpi;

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

/// MPI has no 16-bit floating-point types, and passes no context to a user-defined operation.
template <DataType Type>
MPI_Op create_op(ReduceOp op) {
  constexpr std::array functions{reduce_for_mpi<Type, ReduceOp::sum>, reduce_for_mpi<Type, ReduceOp::prod>,
                                 reduce_for_mpi<Type, ReduceOp::min>, reduce_for_mpi<Type, ReduceOp::max>};
  MPI_Op created = MPI_OP_NULL;
  check_mpi("MPI_Op_create", MPI_Op_create(functions.at(static_cast<std::size_t>(op)), 1, &created));
  return created;
}

int mpi_count(std::size_t count) {
  constexpr auto limit = static_cast<std::size_t>(std::numeric_limits<int>::max());
  if (count > limit)
    fail<UsageError>("the mpi back end takes at most {} elements, not {}: leave it out", limit, count);
  return static_cast<int>(count);
}

/// The fastest way to meet a request with the MPI library's own collective. Whatever MPI leaves to its
/// caller, this does with the same kernels and threads as the other back ends.
class MpiBackend final : public MpiInstance {
 public:
  MpiBackend(Context& context, const Request& request, const Problem& problem)
      : context_(context),
        request_(request),
        problem_(problem),
        bootstrap_(context.bootstrap()),
        comm_(bootstrap_.comm()),
        threads_(context.threads()),
        in_place_(problem.in_place),
        count_(mpi_count(problem.count)),
        input_(request.data(Area::input)),
        send_(in_place_ ? MPI_IN_PLACE : input_),
        output_(request.data(Area::output)),
        type_(mpi_type_of(request.type_of(Area::message))),
        op_(std::array<MPI_Op, 4>{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX}.at(
            static_cast<std::size_t>(request.op))),
        add_(compute::Kernel::add(request.input.type, request.output.type)),
        streaming_(request.collective == Collective::add_first &&
                   should_stream(request, problem, context.placement().cache_share, false)) {
    tiling_ = {problem.count, std::max<std::size_t>(problem.count, 1)};
    const bool gathers_aside = request.collective == Collective::gather_first &&
                               (in_place_ || request.input.type != request.output.type);
    if (gathers_aside || request.layout) {
      const std::size_t bytes =
          problem.count * problem.element_size * (gathers_aside ? bootstrap_.size() : 1);
      require_memory(bytes, "the mpi back end's temporary buffer");
      temporary_ = Pages(bytes);
    }
    if (request.layout) packer_.emplace(*request.layout);
    if (gathers(request.collective) && request.options.tile_bytes != 0 && count_ > 0) cut_into_tiles();
    if (request.input.type == DataType::fp16) op_ = own_op_ = create_op<DataType::fp16>(request.op);
    if (request.input.type == DataType::bf16) op_ = own_op_ = create_op<DataType::bf16>(request.op);
  }

  ~MpiBackend() override {
    if (!drain()) keep_memory_mapped();
    if (!bootstrap_.usable()) return;
    if (comm_ != bootstrap_.comm()) MPI_Comm_free(&comm_);
    if (own_op_ != MPI_OP_NULL) MPI_Op_free(&own_op_);
    for (MPI_Datatype& type : tile_types_) {
      if (type != MPI_DATATYPE_NULL) MPI_Type_free(&type);
    }
  }

  MpiAlgorithm choose(const MpiAlgorithm& algorithm) override {
    MpiAlgorithm runs = mpi_algorithm_that_runs(algorithm, problem_, bootstrap_.size());
    comm_ = communicator_with(runs, request_.collective, bootstrap_);
    return runs;
  }

  void begin() override { started_ = finished_ = 0; }

  bool run_blocking() override {
    const bootstrap::Activity::Waiting waiting(bootstrap_.activity());
    if (count_ > 0 || request_.collective == Collective::barrier) call_mpi();
    finished_ = std::max<std::size_t>(requests_.size(), 1);
    return true;
  }

  void commit(std::size_t tiles) override {
    if (requests_.empty() && run_blocking()) return;
    for (; started_ < tiles; ++started_) {
      const std::size_t first = started_ * tiling_.length;
      const std::size_t length = tiling_.length_of(started_);
      const std::byte* tile = input_ + first * size_of(request_.input.type);
      const bool adds = request_.collective == Collective::add_first;
      if (adds) add(tile, first, request_.input.count * bootstrap_.rank() + first, length);
      const bool in_output = adds || (in_place_ && request_.collective == Collective::allgather);
      check_mpi("MPI_Iallgather",
                MPI_Iallgather(in_output ? MPI_IN_PLACE : tile, mpi_count(length), type_,
                               gathered() + first * size_of(request_.type_of(Area::message)), 1,
                               tile_types_[started_ + 1 == requests_.size() ? 1 : 0], bootstrap_.comm(),
                               &requests_[started_]));
    }
  }

  RunStatus advance() override {
    const std::size_t before = finished_;
    for (int done = 0; finished_ < started_; ++finished_) {
      check_mpi("MPI_Test", MPI_Test(&requests_[finished_], &done, MPI_STATUS_IGNORE));
      if (done == 0) break;
      if (request_.collective != Collective::gather_first) continue;
      for (std::size_t at = finished_ * tiling_.length; at < request_.output.count; at += count_) {
        add(gathered() + at * size_of(request_.input.type), at, at, tiling_.length_of(finished_));
      }
    }
    return {finished_ != before, finished_};
  }

 private:
  /// MPI cannot cancel a collective, so the tiles of an abandoned run go on using their memory until every
  /// rank has started them too. False if that does not happen within the timeout.
  bool drain() {
    Deadline deadline(bootstrap_.timeout(), true);
    for (int done = 0; finished_ < started_; finished_ += done != 0 ? 1 : 0) {
      if (!bootstrap_.usable() || deadline.idle()) return false;
      if (MPI_Test(&requests_[finished_], &done, MPI_STATUS_IGNORE) != MPI_SUCCESS) return false;
      if (done != 0) deadline.restart();
    }
    return true;
  }

  /// Leaves to MPI the memory that is the library's to free.
  void keep_memory_mapped() {
    temporary_.keep_mapped();
    for (const Area area : {Area::input, Area::output}) {
      if (const auto segment = context_.segment_of(request_.bytes(area))) segment->keep_mapped();
    }
  }

  void call_mpi() {
    switch (request_.collective) {
      case Collective::add_first:
        add(input_, 0, request_.input.count * bootstrap_.rank(), count_);
        // In place the count to send means nothing, but Open MPI looks up its rules by it.
        return check_mpi("MPI_Allgather",
                         MPI_Allgather(MPI_IN_PLACE, count_, type_, output_, count_, type_, comm_));
      case Collective::gather_first:
        check_mpi("MPI_Allgather", MPI_Allgather(input_, count_, type_, gathered(), count_, type_, comm_));
        return add(gathered(), 0, 0, request_.output.count);
      case Collective::allgather:
        return check_mpi("MPI_Allgather", MPI_Allgather(send_, count_, type_, output_, count_, type_, comm_));
      case Collective::allreduce:
        return check_mpi("MPI_Allreduce", allreduce());
      case Collective::reduce_scatter:
        return check_mpi("MPI_Reduce_scatter_block", reduce_scatter());
      case Collective::broadcast:
        return check_mpi("MPI_Bcast", MPI_Bcast(output_, count_, type_, request_.root, comm_));
      case Collective::alltoall:
        return check_mpi("MPI_Alltoall", MPI_Alltoall(send_, count_, type_, output_, count_, type_, comm_));
      case Collective::barrier:
        return check_mpi("MPI_Barrier", MPI_Barrier(comm_));
    }
  }

  std::byte* gathered() const { return temporary_.size() > 0 ? temporary_.data() : output_; }

  /// `addend` and `target` count elements in those buffers.
  void add(const std::byte* left, std::size_t addend, std::size_t target, std::size_t count) const {
    const std::byte* right = request_.data(Area::addend) + addend * size_of(request_.addend.type);
    std::byte* sum = output_ + target * size_of(request_.output.type);
    add_({left, right, {&sum, 1}, count, streaming_}, threads_);
  }

  /// MPI's operations are not defined on derived datatypes.
  int allreduce() {
    if (!packer_) return MPI_Allreduce(send_, output_, count_, type_, op_, comm_);
    packer_->pack(input_, 0, count_, temporary_.data());
    const int code = MPI_Allreduce(MPI_IN_PLACE, temporary_.data(), count_, type_, op_, comm_);
    packer_->unpack(temporary_.data(), 0, count_, output_);
    return code;
  }

  /// In place, MPI leaves the result in the first block and not in the rank's own.
  int reduce_scatter() {
    std::byte* result = in_place_ ? request_.data(Area::input) : output_;
    const int code = MPI_Reduce_scatter_block(send_, result, count_, type_, op_, comm_);
    if (result != output_) std::memcpy(output_, result, request_.bytes(Area::output).size());
    return code;
  }

  /// The gathering collectives can run in tiles, with one MPI_Iallgather for each. A tile's datatype has the
  /// extent of a block, which puts each rank's tile in that rank's block.
  void cut_into_tiles() {
    tiling_.length =
        std::clamp<std::size_t>(request_.options.tile_bytes / size_of(request_.input.type), 1, count_);
    requests_.assign(tiling_.tiles(), MPI_REQUEST_NULL);
    const auto block_bytes = static_cast<MPI_Aint>(count_ * size_of(request_.type_of(Area::message)));
    for (const std::size_t which : {0, 1}) {
      MPI_Datatype elements = MPI_DATATYPE_NULL;
      MPI_Type_contiguous(mpi_count(tiling_.length_of(which * (requests_.size() - 1))), type_, &elements);
      MPI_Type_create_resized(elements, 0, block_bytes, &tile_types_[which]);
      MPI_Type_commit(&tile_types_[which]);
      MPI_Type_free(&elements);
    }
  }

  const Context& context_;
  const Request& request_;
  Problem problem_;
  bootstrap::MpiBootstrap& bootstrap_;
  MPI_Comm comm_;  // the bootstrap's, or one with a chosen algorithm
  compute::Threads threads_;
  bool in_place_;
  int count_;
  const std::byte* input_;
  const void* send_;  // the input, or MPI_IN_PLACE
  std::byte* output_;
  MPI_Datatype type_;
  MPI_Op op_;
  MPI_Op own_op_ = MPI_OP_NULL;
  compute::Kernel add_;
  bool streaming_;
  std::optional<compute::Packer> packer_;
  Pages temporary_;

  Tiling& tiling_ = description_.tiling;
  std::array<MPI_Datatype, 2> tile_types_{MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};  // a full tile and the last
  std::vector<MPI_Request> requests_;  // by tile; empty if the one tile is a blocking call
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
};

}  // namespace

std::unique_ptr<MpiInstance> make_mpi_on_host(const BackendInputs& inputs) {
  return std::make_unique<MpiBackend>(inputs.context, inputs.request, inputs.problem);
}

std::unique_ptr<BackendInstance> make_mpi_backend(const BackendInputs& inputs) {
  const auto make = inputs.context.device_heap() != nullptr ? make_mpi_on_device : make_mpi_on_host;
  std::unique_ptr<BackendInstance> backend;
  inputs.context.bootstrap().together([&] { backend = make(inputs); });
  return backend;
}

}  // namespace fabmark::coll
