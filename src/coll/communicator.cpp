#include "fabmark/communicator.hpp"

#include "coll/internals.hpp"

namespace fabmark {

using coll::Collective;
using detail::Internals;

Communicator::Communicator(MPI_Comm ranks, const CommunicatorOptions& options)
    : context_(std::make_shared<detail::Context>(ranks, options)) {}

Communicator::Communicator(std::shared_ptr<detail::Context> context) : context_(std::move(context)) {}

int Communicator::rank() const { return context_->bootstrap().rank(); }

int Communicator::size() const { return context_->bootstrap().size(); }

Buffer Communicator::allocate(std::size_t bytes) { return {context_->allocate(bytes), bytes}; }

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
  return Internals::make_plan(
      *this, {.collective = Collective::broadcast, .options = options, .output = data, .root = root});
}

Plan Communicator::alltoall(Input in, Output out, const PlanOptions& options) {
  return Internals::make_plan(*this, {Collective::alltoall, options, out, in});
}

Plan Communicator::barrier(const PlanOptions& options) {
  return Internals::make_plan(*this, {Collective::barrier, options});
}

}  // namespace fabmark
