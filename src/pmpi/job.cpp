#include "pmpi/job.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <numeric>

#include "coll/runtime/context.hpp"
#include "coll/select/table_file.hpp"

namespace fabmark::pmpi {
namespace {

using namespace std::chrono_literals;

constexpr const char* timeout_variable = "FABMARK_MPI_TIMEOUT";

std::string_view setting(const char* variable) {
  const char* value = std::getenv(variable);
  return trim(value != nullptr ? value : "");
}

/// Ranks leave MPI_Init almost together, so one that does not come soon has not loaded the library.
Duration time_to_meet(int ranks) try {
  return std::max<Duration>(parse_seconds(setting(timeout_variable)), 3s);
} catch (const UsageError&) {
  return 10s + ranks * 10ms;
}

/// Ends the job unless the rank before this one has the library too, and returns a duplicate of
/// MPI_COMM_WORLD. A non-blocking collective would be simpler, but after one Open MPI polls for them in every
/// later call.
MPI_Comm meet_all_ranks() {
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
    fmt::print(
        stderr,
        "fabmark: rank {} has not answered for {} s after MPI_Init. Every rank must load libfabmark-mpi.so, "
        "as with: mpirun env LD_PRELOAD=... PROGRAM. If they all do, raise {}\n",
        before, in_seconds(time_to_meet(ranks)), timeout_variable);
    PMPI_Abort(MPI_COMM_WORLD, 1);
  }
  PMPI_Wait(&greetings.back(), MPI_STATUS_IGNORE);
  MPI_Comm own = MPI_COMM_NULL;
  PMPI_Comm_dup(MPI_COMM_WORLD, &own);
  return own;
}

/// An MPI library that takes device pointers has loaded the GPU's driver by the end of MPI_Init.
bool has_loaded_a_gpu_driver() {
  return std::ranges::any_of(
      std::array{"libcuda.so.1", "libhsa-runtime64.so.1", "libze_loader.so.1"},
      [](const char* name) { return dlopen(name, RTLD_LAZY | RTLD_NOLOAD) != nullptr; });
}

}  // namespace

const coll::TuningRule* rule_in(const coll::TuningTable* table, const Signature& signature, int ranks) {
  if (table == nullptr) return nullptr;
  const std::size_t blocks = std::max<std::size_t>(blocks_of(signature.collective, ranks).input, 1);
  return table->find(signature.collective, blocks * signature.block_bytes(), coll::BufferKind::ordinary,
                     signature.in_place ? coll::InPlace::yes : coll::InPlace::no);
}

Job::Job() : world(meet_all_ranks(), Duration::max(), bootstrap::Routing::along_a_tree) {
  try {
    read_settings();
    int level = 0;
    PMPI_Query_thread(&level);
    threaded = !world.all(level != MPI_THREAD_MULTIPLE);
    if (take == Take::none) obstacle = Reason::turned_off;
    if (take == Take::faster && !world.all(!has_loaded_a_gpu_driver())) obstacle = Reason::gpu;
    if (obstacle != Reason::none) return;
    placement = coll::find_placement(world);
    table_ = coll::load_tuning_table(world, placement->topology);
  } catch (const Error& error) {
    obstacle = Reason::failure;
    note_failure(error.what(), world.rank() == 0);
  }
}

/// A launcher does not pass every variable to other nodes, and ranks that differed would wait for each other.
void Job::read_settings() {
  const auto read = [this](const char* variable, const auto& parse) {
    try {
      if (const std::string value = world.broadcast(setting(variable), 0); !value.empty()) parse(value);
    } catch (const UsageError& error) {
      fail<UsageError>("{}: {}", variable, error.what());
    }
  };
  read("FABMARK_MPI_REPORT", [this](std::string_view value) { reports = parse_whole(value, 0, 1) == 1; });
  read("FABMARK_MPI_TAKE", [this](std::string_view value) { take = parse_name<Take>(value); });
  read(timeout_variable, [this](std::string_view value) { timeout = parse_seconds(value); });
}

std::vector<int> Job::members_of(MPI_Comm comm) {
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

const coll::TuningTable* Job::table_for(std::size_t ranks) const {
  const bool suits =
      table_.topology == coll::TuningTable::any_topology || std::cmp_equal(ranks, world.size());
  return suits && !table_.rules.empty() ? &table_ : nullptr;
}

void Job::note_failure(std::string_view cause, bool prints) {
  if (!has_failed_.exchange(true) && prints)
    fmt::print(stderr, "fabmark: calls are passed on to MPI: {}\n", printable(cause));
}

}  // namespace fabmark::pmpi
