#include "pmpi/layer.hpp"

namespace fabmark::pmpi {
namespace {

thread_local Layer::Freeing* innermost_freeing = nullptr;

}  // namespace

Layer::Freeing::Freeing(Layer& layer, MPI_Comm comm)
    : layer_(layer),
      comm_(comm),
      dispatcher_(layer.attribute_of(comm)),
      outer_(std::exchange(innermost_freeing, this)) {}

Layer::Freeing::~Freeing() {
  innermost_freeing = outer_;
  ++layer_.freed_;
}

Layer::Layer() {
  const auto forget = [](MPI_Comm, int, void* dispatcher, void* layer) {
    ++static_cast<Layer*>(layer)->freed_;
    delete static_cast<std::shared_ptr<Dispatcher>*>(dispatcher);
    return MPI_SUCCESS;
  };
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key_, this);

  // MPI_Finalize first deletes the attributes of MPI_COMM_SELF, in reverse order. So this one goes after the
  // program's, in whatever language and through whatever other tool the program calls it.
  const auto finish = [](MPI_Comm, int, void* layer, void*) {
    return static_cast<Layer*>(layer)->finish(), MPI_SUCCESS;
  };
  int last_key = MPI_KEYVAL_INVALID;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish, &last_key, nullptr);
  PMPI_Comm_set_attr(MPI_COMM_SELF, last_key, this);
  PMPI_Comm_free_keyval(&last_key);
}

/// Asking MPI every time would double what a short call costs here. A freed communicator's handle may come
/// back.
Dispatcher& Layer::look_up(MPI_Comm comm) {
  thread_local struct {
    MPI_Comm comm;
    std::uint64_t freed;
    Dispatcher* dispatcher;
  } last{};
  const std::uint64_t freed = freed_;
  if (last.dispatcher == nullptr || last.comm != comm || last.freed != freed)
    last = {comm, freed, &find_or_make(comm)};
  return *last.dispatcher;
}

Dispatcher& Layer::find_or_make(MPI_Comm comm) {
  const auto make = [&] { return std::make_shared<Dispatcher>(job_, teams_, comm); };
  for (Freeing* freeing = innermost_freeing; freeing != nullptr; freeing = freeing->outer_) {
    if (freeing->comm_ != comm) continue;
    if (!freeing->dispatcher_) freeing->dispatcher_ = make();
    return *freeing->dispatcher_;
  }
  std::shared_ptr<Dispatcher> dispatcher = attribute_of(comm);
  if (!dispatcher) PMPI_Comm_set_attr(comm, key_, new std::shared_ptr(dispatcher = make()));
  return *dispatcher;
}

std::shared_ptr<Dispatcher> Layer::attribute_of(MPI_Comm comm) const {
  std::shared_ptr<Dispatcher>* dispatcher = nullptr;
  int found = 0;
  PMPI_Comm_get_attr(comm, key_, static_cast<void*>(&dispatcher), &found);
  return found != 0 ? *dispatcher : nullptr;
}

void Layer::finish() {
  if (job_.obstacle == Reason::none && job_.placement.value().topology.nodes() > 1)
    Team::close_networks(job_);
  if (job_.reports && job_.world.rank() == 0) report_.print();
}

}  // namespace fabmark::pmpi
