#include "compute/cpu/copy.hpp"

#include <sched.h>

#include <cstdlib>
#include <numeric>
#include <vector>

#include "support/errors.hpp"
#include "support/process.hpp"
#include "util/units.hpp"

namespace fabmark {
namespace {

using namespace compute;

TEST(ParallelCopy, CopiesExactlyItsBytesWithAnyThreads) {
  std::vector<std::uint32_t> words(9 * MiB);
  std::iota(words.begin(), words.end(), 1);
  const auto* from = reinterpret_cast<const char*>(words.data()) + 1;
  for (const std::size_t bytes : {0UL, 1UL, 63UL, 4097UL, MiB + 5, 33 * MiB + 3}) {
    for (const int threads : {1, 2, 5}) {
      std::string to(bytes + 6, '#');
      EXPECT_EQ(parallel_copy(&to[3], from, bytes, {.count = threads, .threshold = 64}), &to[3]);
      EXPECT_TRUE(to == "###" + std::string(from, bytes) + "###") << bytes << " bytes, " << threads;
    }
    std::string to(bytes, '#');
    parallel_copy(to.data(), from, bytes);
    EXPECT_TRUE(to == std::string_view(from, bytes)) << bytes;
  }
}

TEST(ParallelCopy, CastsBetweenTypes) {
  const std::vector<double> from{0.5, 1.5, -2.5, 1e10};
  std::vector<std::int32_t> to(4);
  parallel_copy(std::as_writable_bytes(std::span(to)), DataType::int32, std::as_bytes(std::span(from)),
                DataType::fp64);
  EXPECT_THAT(to, ::testing::ElementsAre(0, 2, -2, INT32_MAX));
}

TEST(ParallelCopy, UnequalLengthsAreGivenInBytes) {
  std::vector<std::byte> small(4), odd(10), large(12);
  EXPECT_FAILS(UsageError, parallel_copy(small, DataType::fp16, large, DataType::fp32),
               "12 bytes of fp32 to 4 bytes of fp16");
  EXPECT_FAILS(UsageError, parallel_copy(small, DataType::fp16, odd, DataType::fp32), "10 bytes of fp32");
}

TEST(Threads, NeverOutnumberTheBoundCores) {
  cpu_set_t all;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  EXPECT_LE(default_threads().count, CPU_COUNT(&all));
  EXPECT_EQ(default_threads(CPU_COUNT(&all)).count, 1);
  EXPECT_EQ(default_threads(CPU_COUNT(&all) + 1).count, 1);

  // In a new process, as LLVM's OpenMP counts the cores only once.
  const std::string on_one_core = "taskset -c " + std::to_string(sched_getcpu()) + " fabmark-copy -S 1 -I 1";
  EXPECT_THAT(test::run(on_one_core).out, ::testing::HasSubstr("# 1 thread(s)"));
}

TEST(Threads, ThresholdComesFromTheEnvironment) {
  setenv("FABMARK_PARALLEL_COPY_SIZE", "3K", 1);
  EXPECT_EQ(default_threads().threshold, 3072);
  setenv("FABMARK_PARALLEL_COPY_SIZE", "big", 1);
  EXPECT_FAILS(UsageError, default_threads(), "FABMARK_PARALLEL_COPY_SIZE: 'big' is not a size");
  unsetenv("FABMARK_PARALLEL_COPY_SIZE");
}

}  // namespace
}  // namespace fabmark
