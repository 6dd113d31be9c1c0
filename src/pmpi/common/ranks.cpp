#include "pmpi/common/ranks.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "util/deadline.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::pmpi {
namespace {

using namespace std::chrono_literals;

/// Ranks leave MPI_Init almost together, so one that does not come soon has not loaded the library.
Duration time_to_meet(int ranks) try {
  return std::max<Duration>(parse_seconds(setting(timeout_variable)), 3s);
} catch (const UsageError&) {
  return 10s + ranks * 10ms;
}

}  // namespace

std::string_view setting(const char* variable) {
  const char* value = std::getenv(variable);
  return trim(value != nullptr ? value : "");
}

/// A non-blocking collective would be simpler, but after one Open MPI polls for them in every later call.
MPI_Comm meet_all_ranks(std::string_view advice) {
  int rank = 0;
  int ranks = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int before = (rank + ranks - 1) % ranks;
  constexpr int rare_tag = 32749;
  std::array<MPI_Request, 2> greetings{};
  PMPI_Irecv(nullptr, 0, MPI_BYTE, before, rare_tag, MPI_COMM_WORLD, &greetings.front());
  PMPI_Isend(nullptr, 0, MPI_BYTE, (rank + 1) % ranks, rare_tag, MPI_COMM_WORLD, &greetings.back());
  Deadline deadline(time_to_meet(ranks), true);
  for (int done = 0; done == 0; PMPI_Test(&greetings.front(), &done, MPI_STATUS_IGNORE)) {
    if (!deadline.idle()) continue;
    fmt::print(stderr,
               "fabmark: rank {} has not answered for {} s after MPI_Init. {}. If that is so, raise {}\n",
               before, in_seconds(time_to_meet(ranks)), advice, timeout_variable);
    PMPI_Abort(MPI_COMM_WORLD, 1);
  }
  PMPI_Wait(&greetings.back(), MPI_STATUS_IGNORE);
  MPI_Comm own = MPI_COMM_NULL;
  PMPI_Comm_dup(MPI_COMM_WORLD, &own);
  return own;
}

std::vector<int> members_of(MPI_Comm comm) {
  int is_intercommunicator = 0;
  PMPI_Comm_test_inter(comm, &is_intercommunicator);
  if (is_intercommunicator != 0) return {};
  std::array<MPI_Group, 2> groups{};
  PMPI_Comm_group(comm, &groups.front());
  PMPI_Comm_group(MPI_COMM_WORLD, &groups.back());
  int size = 0;
  PMPI_Group_size(groups.front(), &size);
  std::vector<int> ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> members = ranks;
  // Open MPI takes time in the square of the size for this, and a duplicate has its parent's group.
  if (groups.front() != groups.back())
    PMPI_Group_translate_ranks(groups.front(), size, ranks.data(), groups.back(), members.data());
  for (MPI_Group& group : groups) PMPI_Group_free(&group);
  if (std::ranges::count(members, MPI_UNDEFINED) > 0) members.clear();
  return members;
}

}  // namespace fabmark::pmpi
