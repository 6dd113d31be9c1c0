#include "pmpi/job.hpp"

#include <dlfcn.h>

#include "coll/runtime/context.hpp"
#include "coll/select/table_file.hpp"
#include "pmpi/common/ranks.hpp"

namespace fabmark::pmpi {
namespace {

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

Job::Job()
    : world(meet_all_ranks(
                "Every rank must load libfabmark-mpi.so, as with: mpirun env LD_PRELOAD=... PROGRAM"),
            Duration::max(), bootstrap::Routing::along_a_tree) {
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
