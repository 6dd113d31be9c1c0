#include "pmpi/dispatcher.hpp"

#include "pmpi/common/ranks.hpp"

namespace fabmark::pmpi {

using coll::Collective;

Dispatcher::Dispatcher(Job& job, Teams& teams, MPI_Comm comm)
    : job_(job), teams_(teams), comm_(comm), obstacle_(job.obstacle) {
  if (obstacle_ != Reason::none) return;
  members_ = members_of(comm);
  if (members_.size() < 2) obstacle_ = Reason::communicator;
  PMPI_Comm_rank(comm, &caller_.rank);
  PMPI_Comm_size(comm, &caller_.ranks);
  const topo::Topology& topology = job.placement.value().topology;
  one_node_ = std::ranges::all_of(
      members_, [&](int rank) { return topology.node_of(rank) == topology.node_of(members_[0]); });
  table_ = job.table_for(members_.size());
}

Outcome Dispatcher::run(const Call& call, const PassOn& pass_on) {
  const bool broadcasts = call.signature.collective == Collective::broadcast && call.obstacle == Reason::none;
  return broadcasts ? run_broadcast(call, pass_on) : dispatch(call, pass_on);
}

/// The standard wants equal lengths, but MPI libraries let a root send less than the others have room for,
/// and programs do. So a broadcast is taken only after its root has announced the length, and the root
/// announces only while broadcasts are long enough on average to repay that.
Outcome Dispatcher::run_broadcast(const Call& call, const PassOn& pass_on) {
  broadcast_bytes_ += call.receive.bytes;
  const bool reviews = job_.take != Take::all && ++broadcasts_ == broadcasts_between_reviews;
  if (!announces_ && !reviews)
    return {call.receive.bytes < repays_an_announcement(one_node_) ? Reason::too_short : Reason::too_rare,
            pass_on()};
  if (reviews)
    announces_ = std::exchange(broadcast_bytes_, 0) / std::exchange(broadcasts_, 0) >=
                 repays_an_announcement(one_node_);
  std::array<std::uint64_t, 2> announcement{call.receive.bytes, announces_ ? 1U : 0U};
  bootstrap::check_mpi("MPI_Bcast",
                       PMPI_Bcast(announcement.data(), 2, MPI_UINT64_T, call.signature.root, comm_));
  announces_ = announcement[1] != 0;
  return dispatch(Caller::with_length(call, announcement[0]), pass_on);
}

Outcome Dispatcher::dispatch(const Call& call, const PassOn& pass_on) {
  const std::optional<Reason> rule = call.obstacle != Reason::none ? call.obstacle : rule_for(call.signature);
  if (rule && rule != Reason::none) return {*rule, pass_on()};
  if (!team_) team_ = teams_.find(comm_, members_);
  if (!team_ && !rule && ++calls_without_a_team_ < calls_before_a_team(!job_.threaded))
    return {Reason::too_rare, pass_on()};
  if (!team_) team_ = teams_.make(comm_, members_);
  return team_->run(call, !rule, pass_on);
}

/// Empty if the clock decides, which it never does for a result that may differ from MPI's.
std::optional<Reason> Dispatcher::rule_for(const Signature& signature) const {
  if (job_.take == Take::all) return Reason::none;
  const Collective collective = signature.collective;
  const std::size_t bytes = signature.block_bytes();
  if (const coll::TuningRule* rule = rule_in(table_, signature, caller_.ranks); rule != nullptr && rule->take)
    return *rule->take ? Reason::none : Reason::table;
  // MPI sends a short message to or from a root without waiting, which the library cannot beat.
  const bool has_root = collective == Collective::broadcast || collective == Collective::reduce;
  if (has_root && bytes < repays_a_plan) return Reason::too_short;
  if (!reduces(collective)) return std::nullopt;

  // A reduction is taken from its first call, wherever even one call repays the set-up.
  Reason obstacle = Reason::none;
  if (collective != Collective::allreduce && bytes < repays_a_plan) obstacle = Reason::too_short;
  if (job_.threaded && comm_ != MPI_COMM_WORLD && bytes < repays_a_team) obstacle = Reason::threads;
  if (!one_node_) obstacle = Reason::between_nodes;
  return obstacle == Reason::none || signature.may_differ_from_mpi() ? std::optional(obstacle) : std::nullopt;
}

}  // namespace fabmark::pmpi
