#include "bench/launch/group.hpp"

#include <algorithm>

namespace fabmark::bench {
namespace {

int index_in(const Partition& partition, int rank) {
  const auto has_rank = [rank](const std::vector<int>& group) { return std::ranges::count(group, rank) > 0; };
  const auto index = static_cast<int>(std::ranges::find_if(partition, has_rank) - partition.begin());
  return index < std::ssize(partition) ? index : index + rank;
}

Communicator split_off(coll::Context& job, int index, const std::vector<int>& members,
                       bootstrap::Routing routing) {
  CommunicatorOptions options = job.options();
  if (!options.topology.empty()) options.topology = job.topology().of_group(members).text();
  bootstrap::MpiBootstrap& bootstrap = job.bootstrap();
  const bootstrap::Activity::Waiting waiting(bootstrap.activity());
  const auto place = static_cast<int>(std::ranges::find(members, bootstrap.rank()) - members.begin());
  MPI_Comm ranks = MPI_COMM_NULL;
  bootstrap::check_mpi("MPI_Comm_split", MPI_Comm_split(bootstrap.comm(), index, place, &ranks));
  const auto group =
      std::make_shared<detail::CommunicatorState>(ranks, options, routing, job.placement().of_group(members));
  MPI_Comm_free(&ranks);
  group->bootstrap().join(bootstrap, members);
  group->bootstrap().set_timeout(bootstrap.timeout());
  return detail::Internals::communicator_over(group);
}

}  // namespace

Partition equal_groups(int ranks, int groups, GroupOrder order) {
  Partition partition(groups);
  for (int rank = 0; rank < ranks; ++rank)
    partition[order == GroupOrder::block ? rank / (ranks / groups) : rank % groups].push_back(rank);
  return partition;
}

Group::Group(const Communicator& job) : partition(equal_groups(job.size())), index(0), communicator(job) {}

Group::Group(const Communicator& job, Partition groups, bootstrap::Routing routing)
    : partition(std::move(groups)),
      index(index_in(partition, job.rank())),
      communicator(split_off(detail::Internals::context(job), index,
                             has_this_rank() ? partition[index] : std::vector{job.rank()}, routing)),
      progress_(detail::Internals::context(job).bootstrap().wait_policy().while_waiting.add(
          [this] { context().bootstrap().wait_policy().while_waiting.run(); })) {}

bool Group::are_all_alike(const topo::Topology& job) const {
  const std::string first = job.of_group(partition.front()).text();
  return std::cmp_equal(partition.size() * partition.front().size(), job.ranks()) &&
         std::ranges::all_of(partition,
                             [&](const auto& group) { return job.of_group(group).text() == first; });
}

}  // namespace fabmark::bench
