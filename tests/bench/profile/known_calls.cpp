// An MPI program whose calls the tests know. Its first argument says which it makes.
#include <mpi.h>

#include <array>
#include <cfenv>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

struct World {
  int rank = 0;
  int size = 0;
  std::vector<double> in = std::vector<double>(1 << 16, 1.0);
  std::vector<double> out = in;

  void sum(int count, MPI_Comm comm = MPI_COMM_WORLD) {
    MPI_Allreduce(in.data(), out.data(), count, MPI_DOUBLE, MPI_SUM, comm);
  }
};

std::vector<int> offsets_of(const std::vector<int>& counts) {
  std::vector<int> offsets(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  return offsets;
}

void make_uneven_calls(World& w) {
  std::vector<int> counts(w.size);
  std::iota(counts.begin(), counts.end(), 0);
  MPI_Gatherv(w.in.data(), w.rank, MPI_DOUBLE, w.out.data(), counts.data(), offsets_of(counts).data(),
              MPI_DOUBLE, 1, MPI_COMM_WORLD);
  std::vector<int> sent(w.size);
  std::vector<int> received(w.size);
  for (const int scale : {1, 100, 100}) {
    for (int peer = 0; peer < w.size; ++peer) {
      sent[peer] = scale * (2 * w.rank + peer);
      received[peer] = scale * (2 * peer + w.rank);
    }
    MPI_Alltoallv(w.in.data(), sent.data(), offsets_of(sent).data(), MPI_BYTE, w.out.data(), received.data(),
                  offsets_of(received).data(), MPI_BYTE, MPI_COMM_WORLD);
  }
}

void make_mixed_calls(World& w) {
  for (int i = 0; i < 300; ++i) w.sum(1);
  for (int i = 0; i < 5; ++i) MPI_Bcast(w.in.data(), 1001, MPI_CHAR, 2, MPI_COMM_WORLD);
  MPI_Reduce(w.rank == 0 ? MPI_IN_PLACE : w.in.data(), w.out.data(), 16, MPI_FLOAT, MPI_MAX, 0,
             MPI_COMM_WORLD);
  MPI_Scatter(w.in.data(), 3, MPI_INT, w.out.data(), 3, MPI_INT, 0, MPI_COMM_WORLD);
  make_uneven_calls(w);
  for (int i = 0; i < 2; ++i) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, w.rank % 2, w.rank, &half);
    MPI_Allgather(w.in.data(), 128, MPI_DOUBLE, w.out.data(), 128, MPI_DOUBLE, half);
    if (w.rank % 2 == 1) w.sum(64, half);
    MPI_Comm_free(&half);
  }
  for (int i = 0; i < 7; ++i) {
    std::array<MPI_Request, 3> requests{};
    MPI_Ialltoall(w.in.data(), 4, MPI_DOUBLE, w.out.data(), 4, MPI_DOUBLE, MPI_COMM_WORLD, requests.data());
    MPI_Irecv(&w.out.back(), 1, MPI_DOUBLE, w.rank ^ 1, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(w.in.data(), 1, MPI_DOUBLE, w.rank ^ 1, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE);
  }
  MPI_Scan(w.in.data(), w.out.data(), 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

/// Rank `late` comes 5 ms late to each call, or each rank in turn if that is negative. Prints the mean of the
/// time that the ranks really waited, in microseconds.
void make_late_calls(World& w, int late, bool reduces_to_root) {
  constexpr int calls = 60;
  std::vector<double> arrivals;
  for (int i = 0; i < calls; ++i) {
    if (w.rank == (late >= 0 ? late : i % w.size)) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    arrivals.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch())
            .count());
    if (reduces_to_root) {
      MPI_Reduce(w.in.data(), w.out.data(), 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    } else {
      w.sum(1);
    }
  }
  std::vector<double> last(calls);
  MPI_Allreduce(arrivals.data(), last.data(), calls, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  double waited = 0;
  for (int i = 0; i < calls; ++i) waited += (last[i] - arrivals[i]) / calls / w.size;
  MPI_Allreduce(MPI_IN_PLACE, &waited, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (w.rank == 0) std::printf("%f\n", waited);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string what = argc > 1 ? argv[1] : "";
  MPI_Init(&argc, &argv);
  World w;
  MPI_Comm_rank(MPI_COMM_WORLD, &w.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &w.size);
  int status = 0;
  if (what == "mixed") make_mixed_calls(w);
  if (what == "late" || what == "late-to-root") make_late_calls(w, std::stoi(argv[2]), what != "late");
  if (what == "sizes") {
    std::feclearexcept(FE_ALL_EXCEPT);
    for (int count = 1; count <= 4000; ++count) w.sum(count);
    status = std::fetestexcept(FE_ALL_EXCEPT) != 0 ? 1 : 0;
  }
  if (what == "fails") status = 7;
  MPI_Finalize();
  return status;
}
