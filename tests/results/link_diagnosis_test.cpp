#include "results/compare/link_diagnosis.hpp"

#include <gmock/gmock.h>

#include <random>

namespace fabmark {
namespace {

using namespace results;

using ::testing::ElementsAre;
using ::testing::IsEmpty;

LinkMatrix healthy_cluster(std::size_t nodes) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> noise(0.9, 1.1);
  LinkMatrix matrix(nodes);
  for (std::size_t from = 0; from < nodes; ++from) {
    for (std::size_t to = 0; to < nodes; ++to) {
      if (from != to) matrix[{from, to}] = {1000 * noise(random), 5 * noise(random)};
    }
  }
  return matrix;
}

void slow_down(LinkMatrix& matrix, const SlowNode& slow) {
  for (std::size_t peer = 0; peer < matrix.nodes(); ++peer) {
    if (peer != slow.node && slow.sending) matrix[{slow.node, peer}].mb_per_s = 25;
    if (peer != slow.node && slow.receiving) matrix[{peer, slow.node}].mb_per_s = 25;
  }
}

Diagnosis diagnosis_of(const LinkMatrix& matrix) { return diagnose(matrix, standard_of(matrix)); }

TEST(LinkDiagnosis, AHealthyClusterGetsNoName) {
  for (const std::size_t nodes : {2, 3, 4, 50}) EXPECT_TRUE(diagnosis_of(healthy_cluster(nodes)).healthy());
}

TEST(LinkDiagnosis, ASlowNodeIsNamedAndItsLinksAreNot) {
  for (const std::size_t nodes : {3, 4, 9}) {
    for (const SlowNode slow :
         {SlowNode{1, true, true}, SlowNode{2, true, false}, SlowNode{0, false, true}}) {
      LinkMatrix matrix = healthy_cluster(nodes);
      slow_down(matrix, slow);
      EXPECT_THAT(diagnosis_of(matrix).nodes, ElementsAre(slow));
      EXPECT_THAT(diagnosis_of(matrix).links, IsEmpty());
    }
  }
}

TEST(LinkDiagnosis, ANarrowLateOrUnreachableDirectionIsALink) {
  for (const std::size_t nodes : {2, 3, 4}) {
    for (const LinkState& state : {LinkState{500, 5}, LinkState{1000, 100}, LinkState{.unreachable = true}}) {
      LinkMatrix matrix = healthy_cluster(nodes);
      matrix[{1, 0}] = state;
      EXPECT_THAT(diagnosis_of(matrix).nodes, IsEmpty());
      EXPECT_THAT(diagnosis_of(matrix).links, ElementsAre(LinkEnds{1, 0}));
    }
  }
}

TEST(LinkDiagnosis, FindsSeveralFaultsAmongAThousandNodes) {
  LinkMatrix matrix = healthy_cluster(1024);
  slow_down(matrix, {17, true, true});
  slow_down(matrix, {900, true, false});
  matrix[{5, 900}].mb_per_s = 100;
  const Diagnosis diagnosis = diagnosis_of(matrix);
  EXPECT_THAT(diagnosis.nodes, ElementsAre(SlowNode{17, true, true}, SlowNode{900, true, false}));
  EXPECT_THAT(diagnosis.links, ElementsAre(LinkEnds{5, 900}));
}

TEST(LinkDiagnosis, ASlowNodeIsConfirmedByAFewOfItsLinks) {
  LinkMatrix matrix = healthy_cluster(40);
  const LinkStandard standard = standard_of(matrix);
  slow_down(matrix, {7, true, false});
  matrix[{20, 21}].mb_per_s = 100;
  EXPECT_THAT(unconfirmed_suspects(matrix, standard, 2),
              ElementsAre(LinkEnds{7, 0}, LinkEnds{7, 1}, LinkEnds{7, 2}, LinkEnds{20, 21}));
  matrix[{7, 0}].tries_alone = 2;
  matrix[{7, 1}].mb_per_s = 1000;
  matrix[{20, 21}].mb_per_s = 1000;
  EXPECT_THAT(unconfirmed_suspects(matrix, standard, 2), ElementsAre(LinkEnds{7, 2}, LinkEnds{7, 3}));
}

TEST(Rails, AreHeldToTheirSiblingsInProportionToTheirCards) {
  const RailSpeed fast{.measured = 10'000, .reported = 12'500};
  EXPECT_EQ(expected_beside({.reported = 12'500}, fast), 10'000);
  EXPECT_EQ(expected_beside({.reported = 1250}, fast), 1000);
  EXPECT_EQ(expected_beside({.reported = 50'000}, fast), 10'000) << "the processor may be the limit";
  EXPECT_EQ(expected_beside({.reported = 1250}, {.measured = 3000, .reported = 1250}), 1250);
  EXPECT_EQ(expected_beside({}, fast), 0);
  EXPECT_EQ(expected_beside(fast, {.measured = 10'000}), 0);
}

}  // namespace
}  // namespace fabmark
