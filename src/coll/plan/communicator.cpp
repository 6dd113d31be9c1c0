#include "fabmark/communicator.hpp"

#include "coll/plan/internals.hpp"

namespace fabmark {

using coll::Collective;
using detail::Internals;

namespace {

coll::Request rooted(coll::Request request, int root) {
  request.root = root;
  return request;
}

coll::Request uneven(coll::Request request, Communicator::Counts counts, Communicator::Counts received = {}) {
  request.counts.emplace(counts.begin(), counts.end());
  request.receive_counts.assign(received.begin(), received.end());
  return request;
}

}  // namespace

Communicator::Communicator(MPI_Comm ranks, const CommunicatorOptions& options)
    : state_(std::make_shared<detail::CommunicatorState>(ranks, options)) {}

Communicator::Communicator(std::shared_ptr<detail::CommunicatorState> state) : state_(std::move(state)) {}

int Communicator::rank() const { return state_->bootstrap().rank(); }

int Communicator::size() const { return state_->bootstrap().size(); }

Buffer Communicator::allocate(std::size_t bytes) { return {state_->allocate(bytes), bytes}; }

Plan Communicator::allgather_add(Input x1, Input x2, Output out, Order order, const PlanOptions& options) {
  const Collective collective = order == Order::add_first ? Collective::add_first : Collective::gather_first;
  return Internals::make_plan(*this, {collective, options, out, x1, ReduceOp::sum, x2});
}

Plan Communicator::allgather(Input in, Output out, const PlanOptions& options) {
  return Internals::make_plan(*this, {Collective::allgather, options, out, in});
}

Plan Communicator::allreduce(Input in, Output out, ReduceOp op, const PlanOptions& options) {
  return Internals::make_plan(*this, {Collective::allreduce, options, out, in, op});
}

Plan Communicator::allreduce(const void* in, void* out, std::size_t count, const Layout& layout, ReduceOp op,
                             const PlanOptions& options) {
  coll::Request request{
      Collective::allreduce, options, {out, count, layout.type()}, {in, count, layout.type()}, op};
  request.layout = layout;
  return Internals::make_plan(*this, std::move(request));
}

Plan Communicator::reduce_scatter(Input in, Output out, ReduceOp op, const PlanOptions& options) {
  return Internals::make_plan(*this, {Collective::reduce_scatter, options, out, in, op});
}

Plan Communicator::broadcast(Output data, int root, const PlanOptions& options) {
  return Internals::make_plan(*this, rooted({Collective::broadcast, options, data}, root));
}

Plan Communicator::alltoall(Input in, Output out, const PlanOptions& options) {
  return Internals::make_plan(*this, {Collective::alltoall, options, out, in});
}

Plan Communicator::barrier(const PlanOptions& options) {
  return Internals::make_plan(*this, {Collective::barrier, options});
}

Plan Communicator::reduce(Input in, Output out, int root, ReduceOp op, const PlanOptions& options) {
  return Internals::make_plan(*this, rooted({Collective::reduce, options, out, in, op}, root));
}

Plan Communicator::gather(Input in, Output out, int root, const PlanOptions& options) {
  return Internals::make_plan(*this, rooted({Collective::gather, options, out, in}, root));
}

Plan Communicator::scatter(Input in, Output out, int root, const PlanOptions& options) {
  return Internals::make_plan(*this, rooted({Collective::scatter, options, out, in}, root));
}

Plan Communicator::allgatherv(Input in, Output out, Counts counts, const PlanOptions& options) {
  return Internals::make_plan(*this, uneven({Collective::allgather, options, out, in}, counts));
}

Plan Communicator::gatherv(Input in, Output out, Counts counts, int root, const PlanOptions& options) {
  return Internals::make_plan(*this, rooted(uneven({Collective::gather, options, out, in}, counts), root));
}

Plan Communicator::scatterv(Input in, Output out, Counts counts, int root, const PlanOptions& options) {
  return Internals::make_plan(*this, rooted(uneven({Collective::scatter, options, out, in}, counts), root));
}

Plan Communicator::reduce_scatterv(Input in, Output out, Counts counts, ReduceOp op,
                                   const PlanOptions& options) {
  return Internals::make_plan(*this, uneven({Collective::reduce_scatter, options, out, in, op}, counts));
}

Plan Communicator::alltoallv(Input in, Output out, Counts sent, Counts received, const PlanOptions& options) {
  return Internals::make_plan(*this, uneven({Collective::alltoall, options, out, in}, sent, received));
}

}  // namespace fabmark
