#include "bench/harness/tuning_settings.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "util/text.hpp"

namespace fabmark::bench {
namespace {

// clang-format off
constexpr std::array tuning_prefixes{
    "FI_", "FABMARK_", "UCX_",
    "OMPI_MCA_coll", "OMPI_MCA_pml=", "OMPI_MCA_btl=", "OMPI_MCA_mpi_yield_when_idle=",
    "MPIR_CVAR_", "MPIR_PARAM_", "MPICH_", "MV2_", "MVP_",             // MPICH, Cray MPICH and MVAPICH
    "I_MPI_ADJUST_", "I_MPI_COLL_", "I_MPI_TUNING", "I_MPI_CBWR=",     // Intel MPI
    "UCC_", "HCOLL_", "SHARP_COLL_"};                                  // libraries that MPI passes collectives to
// clang-format on

bool is_tuning(std::string_view variable) {
  // The token is a secret. MPICH's mpirun sets the interface's host name, which is no choice of the user's.
  if (variable.starts_with("FABMARK_TOKEN=") || text_after(variable, "_INTERFACE_HOSTNAME=")) return false;
  return std::ranges::any_of(tuning_prefixes,
                             [&](const char* prefix) { return variable.starts_with(prefix); });
}

/// Adds the coll parameters that Open MPI took from its files (mca-params.conf, --tune), as the variables
/// that would set them. MPI_T cannot tell a set value from a default, so this asks Open MPI's own registry,
/// if it is loaded.
void add_open_mpi_parameters(std::set<std::string>& settings) {
  const auto count = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "mca_base_var_get_count"));
  const auto dump = reinterpret_cast<int (*)(int, char***, int)>(dlsym(RTLD_DEFAULT, "mca_base_var_dump"));
  constexpr int dump_simple = 2;  // one line: "NAME=VALUE (SOURCE)"
  for (int index = 0; count != nullptr && dump != nullptr && index < count(); ++index) {
    char** lines = nullptr;
    if (dump(index, &lines, dump_simple) != 0) continue;
    const std::string line = lines[0];
    std::free(lines[0]);
    std::free(static_cast<void*>(lines));
    const std::size_t source = std::min(line.rfind(" (file"), line.rfind(" (override"));
    if (line.starts_with("coll") && source != std::string::npos)
      settings.insert("OMPI_MCA_" + line.substr(0, source));
  }
}

}  // namespace

std::string tuning_settings() {
  std::set<std::string> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (is_tuning(*entry)) settings.insert(*entry);
  }
  add_open_mpi_parameters(settings);
  return joined(settings, " ");
}

}  // namespace fabmark::bench
