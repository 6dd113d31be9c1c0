// Prints how many nanoseconds libfabmark-mpi.so adds to a call that it passes on. scripts/bench runs it on 2
// ranks.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

namespace {

/// `call` is told whether to call PMPI_ directly, which it does in every other turn.
void print_cost(const char* name, const auto& call) {
  constexpr int calls = 200;
  std::vector<double> differences(1001);
  for (double& difference : differences) {
    for (const bool direct : {false, true}) {
      PMPI_Barrier(MPI_COMM_WORLD);
      const double start = MPI_Wtime();
      for (int i = 0; i < calls; ++i) call(direct, i);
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
  std::array<short, 400> data{};
  for (const MPI_Comm comm : {MPI_COMM_WORLD, other}) {
    const bool world = comm == MPI_COMM_WORLD;
    print_cost(world ? "short-broadcast/world" : "short-broadcast/other", [&](bool direct, int) {
      (direct ? PMPI_Bcast : MPI_Bcast)(data.data(), 1, MPI_SHORT, 0, comm);
    });
    print_cost(world ? "new-sizes/world" : "new-sizes/other", [&](bool direct, int i) {
      (direct ? PMPI_Allgather : MPI_Allgather)(MPI_IN_PLACE, 0, MPI_SHORT, data.data(), 1 + i, MPI_SHORT,
                                                comm);
    });
  }
  MPI_Finalize();
}
