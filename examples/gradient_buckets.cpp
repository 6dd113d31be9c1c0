// Data-parallel training: each bucket of gradients is averaged over the ranks while the next ones are
// computed.
#include <fabmark/communicator.hpp>

#include <cstdio>
#include <vector>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  {
    fabmark::Communicator ranks(MPI_COMM_WORLD);
    constexpr std::size_t buckets = 8;
    constexpr std::size_t n = 16384;
    const fabmark::Buffer memory = ranks.allocate(buckets * n * sizeof(float));
    const std::span<float> gradients = memory.as<float>();
    std::vector<float> weights(gradients.size());

    std::vector<fabmark::Plan> averages;
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      const std::span<float> part = gradients.subspan(bucket * n, n);
      averages.push_back(
          ranks.allreduce(part, part, fabmark::ReduceOp::avg, {.progress = fabmark::Progress::server}));
    }

    // Each rank's loss is (weight - rank)^2 / 2, so together they learn the mean of their ranks.
    for (int step = 0; step < 20; ++step) {
      for (std::size_t bucket = buckets; bucket-- > 0;) {  // the backward pass starts at the last layer
        for (std::size_t i = bucket * n; i < (bucket + 1) * n; ++i)
          gradients[i] = weights[i] - static_cast<float>(ranks.rank());
        averages[bucket].start();
      }
      for (std::size_t bucket = buckets; bucket-- > 0;) {
        averages[bucket].wait();
        for (std::size_t i = bucket * n; i < (bucket + 1) * n; ++i) weights[i] -= 0.5F * gradients[i];
      }
    }
    std::printf("rank %d has learnt %.3f ... %.3f\n", ranks.rank(), weights.front(), weights.back());
  }
  MPI_Finalize();
}
