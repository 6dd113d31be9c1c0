#include "pmpi/teams.hpp"

#include "pmpi/common/ranks.hpp"

namespace fabmark::pmpi {
namespace {

// Of the messages on the library's communicator. Tag 0 is the job's own, and a waiting rank probes for tag 1.
constexpr int first_tag = 2;
constexpr int tags = 32767 - first_tag;  // every MPI library has these

}  // namespace

Teams::Teams(Job& job) : job_(job) {
  if (job.obstacle != Reason::none || job.world.size() == 1) return;
  world_ = make(MPI_COMM_WORLD, members_of(MPI_COMM_WORLD));
  world_->prepare();
  if (job.has_failed()) job.obstacle = Reason::failure;
}

std::shared_ptr<Team> Teams::find(MPI_Comm comm, const std::vector<int>& members) const {
  if (comm == MPI_COMM_WORLD) return world_;
  const auto found = shared_.find(members);
  return found != shared_.end() ? found->second : nullptr;
}

std::shared_ptr<Team> Teams::make(MPI_Comm comm, const std::vector<int>& members) {
  std::vector<int> tag_of(members.size(), first_tag);
  if (job_.threaded && comm != MPI_COMM_WORLD) {
    const int own = first_tag + 1 + static_cast<int>(made_++ % tags);
    bootstrap::check_mpi("MPI_Allgather", PMPI_Allgather(&own, 1, MPI_INT, tag_of.data(), 1, MPI_INT, comm));
  }
  std::vector<bootstrap::Member> tagged(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) tagged[i] = {members[i], tag_of[i]};
  auto team = std::make_shared<Team>(job_, std::move(tagged));
  if (!job_.threaded && team->bootstrap().all(shared_.size() < most_shared_teams)) shared_[members] = team;
  return team;
}

}  // namespace fabmark::pmpi
