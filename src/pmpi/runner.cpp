#include "pmpi/runner.hpp"

#include <bit>
#include <cstring>

#include "coll/algorithms/task.hpp"
#include "coll/select/sample_buffers.hpp"
#include "pmpi/tuning.hpp"

namespace fabmark::pmpi {
namespace {

using detail::Internals;

bool overlap(std::span<const std::byte> one, std::span<const std::byte> other) {
  const std::less<> before;
  return before(one.data(), other.data() + other.size()) && before(other.data(), one.data() + one.size());
}

std::byte* room_for(const Operand& operand, std::shared_ptr<coll::Segment>& copy) {
  if (!copy || copy->size() < operand.bytes)
    copy = coll::SharedHeap::of_this_process().allocate(operand.bytes);
  return copy->data();
}

}  // namespace

Runner::Runner(Communicator communicator, MPI_Comm comm)
    : communicator_(std::move(communicator)),
      comm_(comm),
      rank_(communicator_.rank()),
      ranks_(communicator_.size()) {}

bool Runner::is_faster_than_mpi(const Signature& signature, bool shared) {
  const std::tuple plans{signature.collective, static_cast<int>(std::bit_width(signature.block_bytes())),
                         shared, signature.in_place};
  if (!faster_.contains(plans)) faster_[plans] = beats_mpi(request_of(signature, shared, nullptr, nullptr));
  return faster_.at(plans);
}

/// Times `hybrid`, rebound for each run as in run(), against MPI's own collective, on sample buffers.
bool Runner::beats_mpi(const coll::ValidRequest& request) const {
  if (context().oversubscribed()) return true;
  const coll::SampleBuffers sample(context(), request);
  coll::ValidRequest on_mpi = sample.request();
  on_mpi.options.backend = Backend::mpi;
  Plan ours = Internals::make_valid_plan(communicator_, sample.request());
  Plan theirs = Internals::make_valid_plan(communicator_, on_mpi);
  const auto run_ours = [&] {
    Internals::rebind(ours, on_mpi.input.data, on_mpi.output.data);
    ours.run();
    Internals::backend(ours).release_buffers();
  };
  const std::array<std::function<void()>, 2> calls{run_ours, [&] { theirs.run(); }};
  const std::size_t runs = std::clamp<std::size_t>(2 * MiB / std::max<std::size_t>(sample.bytes(), 1), 3, 25);

  for (const coll::SampleData data : {coll::SampleData::fresh, coll::SampleData::untouched}) {
    std::array<std::vector<std::int64_t>, 2> times;
    for (std::size_t turn = 0; turn < 4; ++turn) {
      std::vector more = sample.time_runs(calls.at(turn % 2), 1 + runs, data);
      // A program loses the time of all ranks together, even where some leave a collective early.
      context().bootstrap().reduce(more, MPI_SUM);
      times.at(turn % 2).insert(times.at(turn % 2).end(), more.begin() + 1, more.end());
    }
    for (std::vector<std::int64_t>& each : times) std::ranges::sort(each);
    if (static_cast<double>(times[0][runs]) * least_gain_over_mpi > static_cast<double>(times[1][runs]))
      return false;
  }
  return true;
}

Plan Runner::make_plan(const Call& call, bool shared) {
  // Only run() finds out whether the network can take the program's own memory.
  Places places{};
  context().bootstrap().together(
      [&] { places = places_for(call, shared, context().network_if_open() != nullptr); });
  const auto [input, output] = input_and_output(call.signature, places);
  return Internals::make_valid_plan(communicator_, request_of(call.signature, shared, input, output));
}

void Runner::run(Plan& plan, const Call& call, bool shared) {
  const Signature& signature = call.signature;
  const bool broadcasts_it = signature.collective == coll::Collective::broadcast && rank_ == signature.root;
  const Places places = rebind(plan, call, shared);
  if (places.copies_send) call.send.pack(places.send, comm_);
  if (places.copies_receive && (signature.in_place || broadcasts_it))
    call.receive.pack(places.receive, comm_);
  plan.run();
  Internals::backend(plan).release_buffers();

  // In place, MPI wants a reduce-scatter's result in the first block and not in the rank's own.
  const std::byte* const output = input_and_output(signature, places).second;
  if (output != places.receive) std::memcpy(places.receive, output, signature.block_bytes());
  if (places.copies_receive && !broadcasts_it) call.receive.unpack(places.receive, comm_);
  for (std::shared_ptr<coll::Segment>* copy : {&send_copy_, &receive_copy_}) {
    if (*copy && (*copy)->size() > most_kept_copy) copy->reset();
  }
}

/// Even the same address may be other memory than last time, so nothing that is known of it is kept.
Runner::Places Runner::rebind(Plan& plan, const Call& call, bool shared) {
  const auto to_places = [&](bool copies_all) {
    const Places places = places_for(call, shared, copies_all);
    const auto [input, output] = input_and_output(call.signature, places);
    Internals::rebind(plan, input, output);
    return places;
  };
  try {
    return to_places(false);
  } catch (const RegistrationFailed&) {
    return to_places(true);  // an RDMA card cannot register memory that is read-only
  }
}

Runner::Places Runner::places_for(const Call& call, bool shared, bool copies_all) {
  const auto needs_copy = [=](const Operand& operand) {
    return operand.bytes > 0 && (copies_all || !operand.is_contiguous() || (shared && !operand.is_shared()));
  };
  const bool copies_receive = needs_copy(call.receive);
  // MPI forbids buffers that overlap, but its libraries let many programs get away with it.
  const bool may_be_one =
      call.signature.collective == coll::Collective::reduce && call.send.address == call.receive.address;
  const bool copies_send = needs_copy(call.send) || (!copies_receive && !may_be_one &&
                                                     overlap(call.send.memory(), call.receive.memory()));
  return {copies_send ? room_for(call.send, send_copy_) : call.send.memory().data(),
          copies_receive ? room_for(call.receive, receive_copy_) : call.receive.memory().data(), copies_send,
          copies_receive};
}

std::pair<std::byte*, std::byte*> Runner::input_and_output(const Signature& signature,
                                                           const Places& places) const {
  if (!signature.in_place) return {places.send, places.receive};
  const coll::BufferStarts starts(problem_of(signature), rank_);
  return {places.receive + starts.input.offset * size_of(signature.type),
          places.receive + starts.output.offset * size_of(signature.type)};
}

coll::Problem Runner::problem_of(const Signature& signature) {
  return {signature.collective,    signature.count, signature.count,
          size_of(signature.type), signature.root,  signature.in_place};
}

coll::ValidRequest Runner::request_of(const Signature& signature, bool shared, std::byte* input,
                                      std::byte* output) const {
  const auto elements = [&](coll::Area area) {
    return coll::BlockList(problem_of(signature), area, rank_, ranks_).elements();
  };
  return {{.collective = signature.collective,
           .output = {output, elements(coll::Area::output), signature.type},
           .input = {input, elements(coll::Area::input), signature.type},
           .op = signature.op,
           .root = signature.root,
           .adds_bytes = signature.adds_bytes},
          problem_of(signature),
          shared};
}

}  // namespace fabmark::pmpi
