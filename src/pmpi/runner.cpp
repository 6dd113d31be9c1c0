#include "pmpi/runner.hpp"

#include <cstring>

#include "pmpi/limits.hpp"

namespace fabmark::pmpi {
namespace {

using coll::Collective, detail::Internals;

bool overlap(std::span<const std::byte> one, std::span<const std::byte> other) {
  const std::less<> before;
  return before(one.data(), other.data() + other.size()) && before(other.data(), one.data() + one.size());
}

}  // namespace

std::byte* Runner::Copy::room_for(std::size_t bytes) {
  if (size < bytes)
    *this = {std::make_unique_for_overwrite<std::byte[]>(bytes), bytes};  // NOLINT(modernize-avoid-c-arrays)
  return memory.get();
}

Plan Runner::make_plan(const Call& call, const coll::Choices& choices) {
  // A plan registers its first buffers, and only run() finds out whether a card can take the program's.
  Places places{call.send.memory().data(), call.receive.memory().data()};
  if (context().network_if_open() != nullptr)
    context().bootstrap().together([&] { places = places_for(call, true); });

  const Signature& signature = call.signature;
  const coll::Problem problem{.collective = signature.collective,
                              .count = signature.count,
                              .length = signature.count,
                              .element_size = size_of(signature.type),
                              .root = signature.root,
                              .in_place = signature.in_place,
                              .ignores_caches = context().oversubscribed()};
  const auto elements = [&](coll::Area area) {
    return coll::BlockList(problem, area, rank_, communicator_.size()).elements();
  };
  const coll::Request request{
      .collective = signature.collective,
      .output = {places.receive, elements(coll::Area::output), signature.type},
      .input = {input_of(signature, places), elements(coll::Area::input), signature.type},
      .op = signature.op,
      .root = signature.root,
      .choices = choices,
      .adds_bytes = signature.adds_bytes};
  return Internals::make_valid_plan(communicator_, {request, problem});
}

void Runner::run(Plan& plan, const Call& call) {
  const Signature& signature = call.signature;
  const MPI_Comm comm = context().bootstrap().comm();
  const bool broadcasts_it = signature.collective == Collective::broadcast && rank_ == signature.root;
  const Places places = rebind(plan, call);
  if (places.copies_send) call.send.pack(places.send, comm);
  if (places.copies_receive && (signature.in_place || broadcasts_it)) call.receive.pack(places.receive, comm);
  plan.run();
  Internals::backend(plan).release_buffers();
  if (places.copies_receive && !broadcasts_it) call.receive.unpack(places.receive, comm);
  for (Copy* copy : {&send_copy_, &receive_copy_}) {
    if (copy->size > most_kept_copy) *copy = {};
  }
}

Call Runner::padded(const Call& allreduce, std::size_t count) {
  Call longer{allreduce.signature};
  longer.signature.count = count;
  longer.signature.in_place = true;
  const std::size_t bytes = longer.signature.block_bytes();
  longer.receive = {padded_copy_.room_for(bytes), bytes};
  const std::span input = (allreduce.signature.in_place ? allreduce.receive : allreduce.send).memory();
  std::memcpy(longer.receive.address, input.data(), input.size());
  std::ranges::fill(longer.receive.memory().subspan(input.size()), std::byte{0});
  return longer;
}

/// Even the same address may be other memory than last time, so nothing that is known of it is kept.
Runner::Places Runner::rebind(Plan& plan, const Call& call) {
  const auto to_places = [&](bool copies_all) {
    const Places places = places_for(call, copies_all);
    Internals::rebind(plan, input_of(call.signature, places), places.receive);
    return places;
  };
  try {
    return to_places(false);
  } catch (const RegistrationFailed&) {
    return to_places(true);  // an RDMA card cannot register memory that is read-only
  }
}

Runner::Places Runner::places_for(const Call& call, bool copies_all) {
  const auto needs_copy = [=](const Operand& operand) {
    return operand.bytes > 0 && (copies_all || !operand.is_contiguous());
  };
  const bool copies_send = needs_copy(call.send);
  // The algorithms let the two buffers of a reduce be one, but no others overlap.
  const bool may_be_one =
      call.signature.collective == Collective::reduce && call.send.address == call.receive.address;
  const bool copies_receive =
      needs_copy(call.receive) ||
      (!copies_send && !may_be_one && overlap(call.send.memory(), call.receive.memory()));
  return {copies_send ? send_copy_.room_for(call.send.bytes) : call.send.memory().data(),
          copies_receive ? receive_copy_.room_for(call.receive.bytes) : call.receive.memory().data(),
          copies_send, copies_receive};
}

std::byte* Runner::input_of(const Signature& signature, const Places& places) const {
  if (!signature.in_place) return places.send;
  return places.receive +
         (signature.collective == Collective::allgather ? rank_ * signature.block_bytes() : 0);
}

}  // namespace fabmark::pmpi
