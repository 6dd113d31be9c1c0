#include "coll/backends/mpi_backend.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "coll/backends/mpi_calls.hpp"
#include "compute/cpu/kernel.hpp"
#include "compute/cpu/pack.hpp"
#include "fabmark/plan.hpp"

namespace fabmark::coll {
namespace {

using bootstrap::check_mpi;

MPI_Datatype mpi_type_of(DataType type) {
  const std::array<MPI_Datatype, 8> types{MPI_FLOAT,   MPI_DOUBLE,  MPI_UINT16_T, MPI_UINT16_T,
                                          MPI_INT32_T, MPI_INT64_T, MPI_BYTE,     MPI_INT8_T};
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

MpiArguments::Blocks mpi_blocks(std::span<const std::size_t> starts) {
  MpiArguments::Blocks blocks;
  mpi_count(starts.back());
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    blocks.counts.push_back(mpi_count(starts[i + 1] - starts[i]));
    blocks.offsets.push_back(mpi_count(starts[i]));
  }
  return blocks;
}

/// The fastest way to meet a request with the MPI library's own collective. Whatever MPI leaves to its
/// caller, this does with the same kernels and threads as the other back ends.
class MpiBackend final : public MpiInstance {
 public:
  MpiBackend(Context& context, const ValidRequest& request, const Decision& decision)
      : request_(request),
        problem_(request.problem),
        addresses_(request.addresses()),
        collective_(request.collective),
        bootstrap_(context.bootstrap()),
        comm_(bootstrap_.comm()),
        threads_(context.threads()),
        in_place_(problem_.in_place &&
                  (roots_area(collective_) == Area::none || bootstrap_.rank() == request.root)),
        type_(mpi_type_of(request.type_of(Area::message))),
        add_(is_allgather_add(collective_) ? compute::Kernel::add(request.input.type, request.output.type)
                                           : compute::Kernel()),
        divide_(compute::Kernel::divide(request.output.type, bootstrap_.size())),
        streaming_(decision.strategy.stores == Stores::streaming),
        tiling_(decision.strategy.tiling),
        tiled_(decision.choices.tile_bytes != 0) {
    mpi_count(problem_.count);
    require_mpi_call(request.mpi_call);
    if (problem_.counts != nullptr) {
      sent_ = mpi_blocks(problem_.counts->starts(bootstrap_.rank(), Area::input));
      received_ = mpi_blocks(problem_.counts->starts(bootstrap_.rank(), Area::output));
    }
    if (tiled_ && !reduces(collective_)) make_tile_types();
    requests_.assign(tiling_.tiles(), MPI_REQUEST_NULL);
    allocate_temporary();
    if (request.layout) packer_.emplace(*request.layout);

    const ReduceOp op = request.op == ReduceOp::avg ? ReduceOp::sum : request.op;
    op_ = std::array<MPI_Op, 4>{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX}.at(static_cast<std::size_t>(op));
    if (request.input.type == DataType::fp16) op_ = own_op_ = create_op<DataType::fp16>(op);
    if (request.input.type == DataType::bf16) op_ = own_op_ = create_op<DataType::bf16>(op);
  }

  ~MpiBackend() override {
    const bool drained = drain();
    if (!drained) keep_memory_mapped();
    if (!bootstrap_.usable()) return;
    for (MPI_Request& persistent : requests_) {
      if (drained && persistent != MPI_REQUEST_NULL) MPI_Request_free(&persistent);
    }
    if (comm_ != bootstrap_.comm()) MPI_Comm_free(&comm_);
    if (own_op_ != MPI_OP_NULL) MPI_Op_free(&own_op_);
    for (MPI_Datatype& type : tile_types_) {
      if (type != MPI_DATATYPE_NULL) MPI_Type_free(&type);
    }
  }

  MpiAlgorithm choose(const MpiAlgorithm& algorithm) override {
    MpiAlgorithm runs = mpi_algorithm_that_runs(algorithm, problem_, bootstrap_.size());
    comm_ = communicator_with(runs, collective_, bootstrap_);
    return runs;
  }

  void rebind(const Addresses& to) override {
    if (request_.mpi_call == MpiCall::persistent)
      fail<UsageError>("a persistent call of MPI keeps its buffers");
    addresses_ = to;
  }

  void begin() override { started_ = finished_ = 0; }

  bool run_blocking() override {
    if (request_.mpi_call != MpiCall::blocking) return false;
    const bootstrap::Activity::Waiting waiting(bootstrap_.activity());
    const Plan::Tile whole{0, problem_.count};
    if (has_work()) {
      call_mpi(MpiCall::blocking, prepare(whole, MPI_DATATYPE_NULL), nullptr);
      finish(whole);
    }
    started_ = finished_ = requests_.size();
    return true;
  }

  void commit(std::size_t tiles) override {
    if (tiled_ || !run_blocking()) start_tiles(tiles);
  }

  void start(std::size_t tiles) override { start_tiles(tiles); }

  RunStatus advance() override {
    const std::size_t before = finished_;
    for (int done = 0; finished_ < started_; ++finished_) {
      check_mpi("MPI_Test", MPI_Test(&requests_[finished_], &done, MPI_STATUS_IGNORE));
      if (done == 0) break;
      finish(tile(finished_));
    }
    return {finished_ != before, finished_};
  }

 private:
  bool has_work() const { return problem_.count > 0 || collective_ == Collective::barrier; }
  Plan::Tile tile(std::size_t index) const { return {index * tiling_.length, tiling_.length_of(index)}; }

  std::byte* at(Area area, std::size_t element) const {
    return addresses_.of(area) + element * size_of(request_.type_of(area));
  }

  /// Where an all-gather's blocks land.
  std::byte* gathered(std::size_t element) const {
    return (temporary_.size() > 0 ? temporary_.data() : at(Area::output, 0)) +
           element * problem_.element_size;
  }

  /// MPI's operations are not defined on derived datatypes, so it cannot reduce an array with gaps, or the
  /// same tile of every block. These are packed first.
  bool packs_blocks(Plan::Tile range) const {
    return collective_ == Collective::reduce_scatter && range.count < problem_.count;
  }

  void allocate_temporary() {
    const bool gathers_aside =
        collective_ == Collective::gather_first && (in_place_ || request_.input.type != request_.output.type);
    if (!gathers_aside && !request_.layout && !packs_blocks(tile(0))) return;
    const std::size_t bytes =
        problem_.count * problem_.element_size * (request_.layout ? 1 : bootstrap_.size());
    require_memory(bytes, "the mpi back end's temporary buffer");
    temporary_ = Pages(bytes);
  }

  /// The tile of an all-gather or an alltoall has a datatype with the extent of a block, which puts each
  /// rank's tile in that rank's block.
  void make_tile_types() {
    const auto block_bytes = static_cast<MPI_Aint>(problem_.count * problem_.element_size);
    for (const std::size_t which : {0, 1}) {
      MPI_Datatype elements = MPI_DATATYPE_NULL;
      MPI_Type_contiguous(mpi_count(tiling_.length_of(which * (tiling_.tiles() - 1))), type_, &elements);
      MPI_Type_create_resized(elements, 0, block_bytes, &tile_types_[which]);
      MPI_Type_commit(&tile_types_[which]);
      MPI_Type_free(&elements);
    }
  }

  void start_tiles(std::size_t tiles) {
    if (!has_work()) started_ = finished_ = tiles;
    for (; started_ < tiles; ++started_) {
      MPI_Request& request = requests_[started_];
      const MpiArguments arguments =
          prepare(tile(started_), tile_types_[started_ + 1 == requests_.size() ? 1 : 0]);
      if (request_.mpi_call != MpiCall::persistent) {
        call_mpi(MpiCall::nonblocking, arguments, &request);
        continue;
      }
      if (request == MPI_REQUEST_NULL) call_mpi(MpiCall::persistent, arguments, &request);
      check_mpi("MPI_Start", MPI_Start(&request));
    }
  }

  /// Does what has to come before the call for this range of the blocks.
  MpiArguments prepare(Plan::Tile range, MPI_Datatype tile_type) {
    const auto [first, count] = range;
    const bool uneven = problem_.counts != nullptr;
    MpiArguments call{.collective = collective_,
                      .send = in_place_ ? MPI_IN_PLACE : at(Area::input, first),
                      .receive = is_allgather(collective_) ? gathered(first) : at(Area::output, first),
                      .count = uneven ? sent_.counts[bootstrap_.rank()] : static_cast<int>(count),
                      .type = type_,
                      .op = op_,
                      .root = request_.root,
                      .comm = comm_,
                      .tile_type = tile_type,
                      .sent = uneven ? &sent_ : nullptr,
                      .received = uneven ? &received_ : nullptr};
    if (collective_ == Collective::add_first) {
      add(at(Area::input, first), first, problem_.count * bootstrap_.rank() + first, count);
      call.send = MPI_IN_PLACE;
    } else if (collective_ == Collective::gather_first) {
      call.send = at(Area::input, first);
    } else if (collective_ == Collective::scatter && in_place_) {
      call.send = at(Area::input, 0);
      call.receive = MPI_IN_PLACE;
    } else if (packer_) {
      packer_->pack(at(Area::input, 0), 0, count, temporary_.data());
      call.send = MPI_IN_PLACE;
      call.receive = temporary_.data();
    } else if (packs_blocks(range)) {
      const std::size_t bytes = count * problem_.element_size;
      std::byte* const packed = temporary_.data() + first * bootstrap_.size() * problem_.element_size;
      for (int block = 0; block < bootstrap_.size(); ++block)
        std::memcpy(packed + block * bytes, at(Area::input, block * problem_.count + first), bytes);
      call.send = packed;
    } else if (collective_ == Collective::reduce_scatter && in_place_) {
      call.receive = at(Area::input, 0);
    }
    return call;
  }

  /// Does what has to come after it.
  void finish(Plan::Tile range) {
    if (collective_ == Collective::gather_first) {
      if (range.count == problem_.count) return add(gathered(0), 0, 0, request_.output.count);
      for (std::size_t first = range.first; first < request_.output.count; first += problem_.count)
        add(gathered(first), first, first, range.count);
    }
    if (!reduces(collective_) || request_.output.count == 0) return;
    std::byte* const result = packer_ ? temporary_.data() : at(Area::output, range.first);
    const std::size_t count = problem_.counts != nullptr ? request_.output.count : range.count;
    // In place, MPI leaves a reduce-scatter's result in the first block and not in the rank's own.
    if (collective_ == Collective::reduce_scatter && in_place_ && !packs_blocks(range) &&
        result != at(Area::input, 0))
      std::memmove(result, at(Area::input, 0), count * problem_.element_size);
    if (problem_.averages) divide_({result, nullptr, {&result, 1}, count}, threads_);
    if (packer_) packer_->unpack(result, 0, count, at(Area::output, 0));
  }

  /// `addend` and `target` count elements in those buffers.
  void add(const std::byte* left, std::size_t addend, std::size_t target, std::size_t count) const {
    std::byte* const sum = at(Area::output, target);
    add_({left, at(Area::addend, addend), {&sum, 1}, count, streaming_}, threads_);
  }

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
      if (const auto segment = SharedHeap::of_this_process().segment_of(request_.bytes(area, addresses_)))
        segment->keep_mapped();
    }
  }

  const ValidRequest& request_;
  const Problem& problem_;
  Addresses addresses_;
  Collective collective_;
  bootstrap::MpiBootstrap& bootstrap_;
  MPI_Comm comm_;  // the bootstrap's, or one with a chosen algorithm
  compute::Threads threads_;
  bool in_place_;
  MPI_Datatype type_;
  MPI_Op op_ = MPI_OP_NULL;
  MPI_Op own_op_ = MPI_OP_NULL;
  MpiArguments::Blocks sent_;
  MpiArguments::Blocks received_;
  compute::Kernel add_;
  compute::Kernel divide_;
  bool streaming_;
  std::optional<compute::Packer> packer_;
  Pages temporary_;

  Tiling tiling_;
  bool tiled_;  // otherwise commit() makes the blocking call, if that is the one asked for
  std::array<MPI_Datatype, 2> tile_types_{MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};  // a full tile and the last
  std::vector<MPI_Request> requests_;                                             // by tile
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
};

}  // namespace

std::unique_ptr<MpiInstance> make_mpi_on_host(const BackendInputs& inputs) {
  return std::make_unique<MpiBackend>(inputs.context, inputs.request, inputs.decision);
}

std::unique_ptr<BackendInstance> make_mpi_backend(BackendInputs& inputs) {
  const auto make = inputs.context.device_heap() != nullptr ? make_mpi_on_device : make_mpi_on_host;
  std::unique_ptr<BackendInstance> backend;
  inputs.context.bootstrap().together([&] { backend = make(inputs); });
  return backend;
}

}  // namespace fabmark::coll
