#include "pmpi/report.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "util/text.hpp"

namespace fabmark::pmpi {
namespace {

using coll::Collective;
using Function = std::pair<Collective, const char*>;

constexpr std::array functions{Function{Collective::allreduce, "MPI_Allreduce"},
                               Function{Collective::allgather, "MPI_Allgather"},
                               Function{Collective::reduce_scatter, "MPI_Reduce_scatter_block"},
                               Function{Collective::broadcast, "MPI_Bcast"},
                               Function{Collective::alltoall, "MPI_Alltoall"},
                               Function{Collective::reduce, "MPI_Reduce"},
                               Function{Collective::barrier, "MPI_Barrier"}};

std::string file_of(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) != 0 ? found.dli_fname : "";
}

}  // namespace

const char* function_of(Collective collective) {
  return std::ranges::find(functions, collective, &Function::first)->second;
}

void Report::print() const {
  for (const auto& [collective, name] : functions) {
    const ByReason& calls = calls_.at(static_cast<std::size_t>(collective));
    const std::uint64_t passed_on = std::accumulate(calls.begin() + 1, calls.end(), std::uint64_t{0});
    if (calls[0] + passed_on > 0) {
      fmt::print(stderr, "fabmark: {} {} taken, {} passed on\n", name, calls[0].load(), passed_on);
    } else if (const std::string first = file_of(dlsym(RTLD_DEFAULT, name)); first != file_of(&functions)) {
      fmt::print(stderr, "fabmark: {} goes to {}, which is loaded first\n", name, printable(first));
    }
    for (std::size_t reason = 1; reason < calls.size(); ++reason) {
      if (calls[reason] > 0)
        fmt::print(stderr, "fabmark:   {} because {}\n", calls[reason].load(), names_of(Reason{}).at(reason));
    }
  }
}

}  // namespace fabmark::pmpi
