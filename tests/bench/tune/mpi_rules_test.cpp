#include "bench/tune/mpi_rules.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "open_mpi.hpp"
#include "support/mpi.hpp"

namespace fabmark::test {
namespace {

using coll::Collective;
using coll::MpiAlgorithm;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class MpiRules : public ::testing::Test {
 protected:
  Outcome run_under_rules(int ranks, const std::string& program) const {
    return run("OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_tuned_dynamic_rules_filename=" + rules +
               " " + mpirun(ranks) + program);
  }

  /// Has the tuner write its rules. Returns every algorithm that it timed, since any of them could have won.
  std::map<Collective, std::vector<MpiAlgorithm>> tune(int ranks, const std::string& variables = "") const {
    const Outcome outcome =
        run(variables + mpirun(ranks) + "fabmark-tune -S 1M -I 1 -w 0 --csv - --mpi-rules " + rules);
    EXPECT_EQ(outcome.status, 0) << outcome;
    std::map<Collective, std::vector<MpiAlgorithm>> timed;
    for (const Row& row : outcome.rows()) {
      const auto collectives = all_of_enum<Collective>();
      const auto collective =
          *std::ranges::find(collectives, row.at("benchmark"), [](auto one) { return name_of(one); });
      const std::string& text = row.at("algorithm");  // such as "3:pipeline/128k"
      const MpiAlgorithm algorithm{std::stoi(text), text, 4,
                                   static_cast<int>(parse_bytes(text_after(text, "/").value_or("0")))};
      if (algorithm.number != 0 && std::ranges::count(timed[collective], algorithm) == 0)
        timed[collective].push_back(algorithm);
    }
    return timed;
  }

  static bench::MpiWinners at_all_sizes(Collective collective, const MpiAlgorithm& algorithm) {
    return {collective, {{{0, coll::SizeRange::unlimited}, algorithm}}};
  }

  /// A launch has one algorithm for each collective. Its job has a rank more than the rules are for.
  void check_every_rule(int ranks) const {
    const auto timed = tune(ranks);
    ASSERT_EQ(timed.size(), 5U);
    EXPECT_EQ(run_under_rules(ranks, "unusual_calls").out, "done\n") << read_file(rules);
    for (std::size_t i = 0;; ++i) {
      std::vector<bench::MpiWinners> winners;
      for (const auto& [collective, algorithms] : timed) {
        if (i < algorithms.size()) winners.push_back(at_all_sizes(collective, algorithms[i]));
      }
      if (winners.empty()) break;
      write_file(rules, bench::mpi_rules_text(winners, ranks));
      EXPECT_EQ(run_under_rules(ranks + 1, "unusual_calls").out, "done\n") << read_file(rules);
    }
  }

  TempDir folder;
  std::string rules = folder / "rules";
};

TEST_F(MpiRules, AreRightForEveryProgramOnTwoRanks) {
  SKIP_WITHOUT_OPEN_MPI();
  check_every_rule(2);
}

TEST_F(MpiRules, AreRightForEveryProgramOnThreeRanks) {
  SKIP_WITHOUT_OPEN_MPI();
  check_every_rule(3);
}

TEST_F(MpiRules, ThatAreLeftOutGiveWrongResults) {
  SKIP_WITHOUT_OPEN_MPI();
  write_file(rules, bench::mpi_rules_text({at_all_sizes(Collective::allreduce, {4, "ring"}),
                                           at_all_sizes(Collective::reduce, {5, "binomial"})},
                                          2));
  const Outcome outcome = run_under_rules(2, "unusual_calls");
  EXPECT_THAT(outcome.out, HasSubstr("wrong: allreduce with compose"));
  EXPECT_THAT(outcome.out, HasSubstr("wrong: reduce with compose"));
}

TEST_F(MpiRules, HaveNoSegmentsWhateverTheVariablesSay) {
  SKIP_WITHOUT_OPEN_MPI();
  auto timed = tune(2, "OMPI_MCA_coll_tuned_bcast_algorithm_segmentsize=1024 ");
  EXPECT_EQ(joined(timed[Collective::broadcast], " ", &MpiAlgorithm::name), "1:basic_linear");
}

TEST_F(MpiRules, SayWhyACollectiveHasNone) {
  SKIP_WITHOUT_OPEN_MPI();
  const Outcome outcome = run(mpirun(2) + "fabmark-tune --collective allgather --mpi-rules " + rules);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("No rules for allgather: Open MPI looks"));
  EXPECT_THAT(read_file(rules), HasSubstr("\n0  # collectives"));
}

TEST_F(MpiRules, OpenMpiFollowsThemAtTheirSizesOnly) {
  SKIP_WITHOUT_OPEN_MPI();
  // There is no such algorithm, so a failure shows where the rule applies.
  write_file(rules, bench::mpi_rules_text({{Collective::allreduce, {{{1024, 2048}, {99, "none"}}}}}, 3));
  const Outcome outcome =
      run_under_rules(3, "fabmark-allreduce --backend mpi -S 1020,2048,1024 -I 1 -w 0 --csv -");
  EXPECT_THAT(column(outcome.rows(), "bytes"), ElementsAre("1020", "2048"));
  EXPECT_THAT(outcome.err, HasSubstr("MPI_Allreduce failed"));
}

TEST_F(MpiRules, HoldForOneSizeOfCommunicator) {
  const MpiAlgorithm linear{1, "basic_linear"};
  const MpiAlgorithm chain{2, "chain", 4};
  const std::string text =
      bench::mpi_rules_text({{Collective::allreduce, {{{0, 100}, linear}}},
                             {Collective::broadcast, {{{10, 20}, linear}, {{20, 40}, chain}}}},
                            4);
  std::string numbers;
  for (const std::string_view line : split(text, '\n'))
    append_item(numbers, "; ", trim(line.substr(0, line.find('#'))));
  EXPECT_EQ(numbers,
            "2; 2 3; 1 1; 0 0 0 0; 4 3; 0 0 0 0; 1 1 0 0; 100 0 0 0; 5 1; 0 0 0 0; "
            "7 3; 1 1; 0 0 0 0; 4 4; 0 0 0 0; 10 1 0 0; 20 2 4 0; 40 0 0 0; 5 1; 0 0 0 0");
}

}  // namespace
}  // namespace fabmark::test
