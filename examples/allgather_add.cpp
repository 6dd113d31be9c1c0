// Each rank computes its block tile by tile, and tiles travel while the next ones are being computed.
#include <fabmark/communicator.hpp>

#include <algorithm>
#include <cstdio>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  {
    fabmark::Communicator ranks(MPI_COMM_WORLD);
    constexpr std::size_t n = 256;
    const fabmark::Buffer memory = ranks.allocate((2 + ranks.size()) * n * sizeof(float));
    const std::span<float> x1 = memory.as<float>().first(n);
    const std::span<float> x2 = memory.as<float>().subspan(n, n);
    const std::span<float> out = memory.as<float>().subspan(2 * n);
    fabmark::Plan plan = ranks.allgather_add(x1, x2, out, fabmark::Order::add_first, {.tile_bytes = 256});

    plan.prepare();
    for (std::size_t index = 0; index < plan.tiles(); ++index) {
      const auto [first, count] = plan.tile(index);
      std::fill_n(&x1[first], count, ranks.rank() + 1);
      std::fill_n(&x2[first], count, ranks.rank() + 1);
      plan.commit(index);
    }
    plan.wait();
    std::printf("rank %d has %g ... %g\n", ranks.rank(), out.front(), out.back());
  }
  MPI_Finalize();
}
