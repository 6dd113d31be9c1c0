// Prints how many nanoseconds libfabmark-mpi.so adds to a call that it passes on. scripts/bench runs it.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

namespace {

/// `call` gets MPI_Bcast or PMPI_Bcast, which take turns.
void print_cost(const char* name, const auto& call) {
  constexpr int calls = 200;
  std::vector<double> differences(1001);
  for (double& difference : differences) {
    for (const bool direct : {false, true}) {
      PMPI_Barrier(MPI_COMM_WORLD);
      const double start = MPI_Wtime();
      for (int i = 0; i < calls; ++i) call(direct ? PMPI_Bcast : MPI_Bcast, i);
      difference += (MPI_Wtime() - start) * (direct ? -1e9 : 1e9) / calls;
    }
  }
  std::ranges::sort(differences);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) std::printf("%s %.0f\n", name, differences[differences.size() / 2]);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &other);
  std::array<short, 200> data{};
  for (const MPI_Comm comm : {MPI_COMM_WORLD, other}) {
    const bool world = comm == MPI_COMM_WORLD;
    print_cost(world ? "odd-bytes/world" : "odd-bytes/other",
               [&](auto bcast, int) { bcast(data.data(), 1, MPI_CHAR, 0, comm); });
    print_cost(world ? "new-sizes/world" : "new-sizes/other",
               [&](auto bcast, int i) { bcast(data.data(), 1 + i, MPI_SHORT, 0, comm); });
  }
  MPI_Finalize();
}
