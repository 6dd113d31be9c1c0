#include <gmock/gmock.h>

#include <random>

#include "bench/replay/sampled_step.hpp"
#include "support/errors.hpp"
#include "util/text_file.hpp"

namespace fabmark::test {
namespace {

using bench::WorkloadStep;

struct ReadStep {
  explicit ReadStep(const std::string& text)
      : workload(results::Workload::parse(text, "w.toml")), step(workload, read_text_file) {}

  results::Workload workload;
  WorkloadStep step;
};

/// On links that carry one byte in a microsecond.
std::optional<double> least_time(const std::string& shape, const std::string& rest) {
  const topo::Topology topology = topo::Topology::parse(shape);
  return ReadStep(fmt::format("ranks = {}\n{}", topology.ranks(), rest))
      .step.least_microseconds(topology, bench::LinkSpeeds::given(8'000'000, topology.nodes()));
}

TEST(WireTime, IsWhatTheBusiestNodeMustSendOrReceive) {
  const auto of = [](const char* shape, const char* collective, const char* keys = "bytes = 1200") {
    return least_time(shape, fmt::format("[[op]]\ncollective = '{}'\n{}", collective, keys));
  };
  EXPECT_EQ(of("4x1", "allreduce"), 1800);
  EXPECT_EQ(of("2x2", "allreduce"), 1200);
  EXPECT_EQ(of("3,1", "allgather"), 3600);
  EXPECT_EQ(of("3,1", "reduce-scatter"), 900);
  EXPECT_EQ(of("2x2", "alltoall"), 1200);
  EXPECT_EQ(of("4x1", "broadcast"), 1200);
  EXPECT_EQ(of("3,1", "gather"), 1200);
  EXPECT_EQ(of("3,1", "gather", "bytes = 1200\nroot = 3"), 3600);
  EXPECT_EQ(of("3x1", "alltoall", "counts = [100, 0, 0]\ndtype = 'fp8'\ncombine = true"), 200);
  EXPECT_EQ(of("2x1", "alltoall", "matrix = [[900, 7], [5, 900]]"), 7);
  EXPECT_EQ(of("4", "allreduce"), std::nullopt);
}

TEST(WireTime, GroupsShareALinkAndAsyncCallsOverlapComputing) {
  const std::string call = "[[op]]\ncollective = 'allreduce'\nbytes = 100\n";
  EXPECT_EQ(least_time("2x2", "groups.a = [[0, 2], [1, 3]]\n" + call + "group = 'a'"), 200);
  EXPECT_EQ(least_time("2x1", call + "repeat = 10\ncompute_us = 60"), 1600);
  EXPECT_EQ(least_time("2x1", call + "repeat = 10\ncompute_us = 60\nasync = true"), 1060);
  EXPECT_EQ(least_time("2x1", call + "repeat = 10\ncompute_us = 300\nasync = true"), 3100);
}

TEST(WorkloadFile, AMistakeIsNamedWithItsLine) {
  const auto with = [](const std::string& keys) {
    return [=] { ReadStep("ranks = 2\n[[op]]\ncollective = 'allreduce'\n" + keys); };
  };
  EXPECT_THAT(with("bytes = 8\ndtyp = 'fp32'"),
              refuses("w.toml:5: unknown key 'dtyp'; did you mean 'dtype'?"));
  EXPECT_THAT(with("bytes = '8 elephants'"), refuses("w.toml:4: bytes: "));
  EXPECT_THAT(with("bytes = 8\nrepeat = 0"), refuses("w.toml:5: "));
  EXPECT_THAT(with("bytes = 8\ngroup = 'data'"), refuses("w.toml:5: there is no group 'data'"));
  EXPECT_THAT(with("bytes = 8\ndtype = 'fp8'"), refuses("w.toml:2: fp8 elements can only be moved"));
  EXPECT_THAT(with("bytes = 8\ncsv = 'results.csv'"), refuses("unknown key 'csv'"));
  EXPECT_THAT(with(""), refuses("w.toml:2: give the size"));
  EXPECT_THAT(with("bytes = 8\n[[op]]\ncollective = 'allreduce'\nbytes = 16"),
              refuses("w.toml:5: 'allreduce' is the name of another call"));
  EXPECT_THAT(with("bytes = 8\n[groups]\na = [[0], [0]]"), refuses("w.toml:6: rank 0 is in 'a' twice"));
  EXPECT_THAT(with("bytes = 8\n[groups]\na = [[0, 2]]"), refuses("w.toml:6: "));
  EXPECT_THAT(with("bytes = "), refuses("w.toml:4: not valid TOML"));
}

TEST(SampledStep, KeepsEachNamesShareOfTheCallsAndOfTheComputing) {
  std::mt19937 random(27);
  for (int round = 0; round < 100; ++round) {
    std::string text = "ranks = 1\n";
    for (std::size_t operation = random() % 30; operation < 30; ++operation) {
      const std::size_t name = random() % 4;
      text += fmt::format(
          "[[op]]\nname = 'n{}'\ncollective = 'barrier'\nasync = {}\nrepeat = {}\ncompute_us = {}\n", name,
          name == 0, 1 + random() % (random() % 2 == 0 ? 3 : 100'000), random() % 1000);
    }
    const ReadStep read(text);
    const WorkloadStep& step = read.step;
    const bench::SampledStep sample(step, std::vector<double>(step.calls.size(), 50),
                                    std::chrono::milliseconds(300), 0);
    std::vector<std::uint64_t> calls(step.calls.size());
    double compute_us = sample.final_compute_us;
    for (const WorkloadStep::Turn& turn : sample.turns) {
      calls[turn.call] += turn.repeat;
      compute_us += static_cast<double>(turn.repeat) * turn.compute_us;
    }
    ASSERT_EQ(calls, sample.repeats) << text;
    ASSERT_NEAR(compute_us, sample.share * step.compute_us(), 1e-3) << text;
    for (std::size_t call = 0; call < calls.size(); ++call)
      ASSERT_NEAR(static_cast<double>(calls[call]),
                  sample.share * static_cast<double>(step.calls[call].repeats), 1)
          << text;
  }
}

}  // namespace
}  // namespace fabmark::test
