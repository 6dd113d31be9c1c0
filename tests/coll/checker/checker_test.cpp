#include "coll/checker/checker.hpp"

#include <gmock/gmock.h>

// Each schedule here is an allreduce or a barrier of two ranks with one deliberate mistake.
namespace fabmark::coll {
namespace {

using namespace topo;

using ::testing::HasSubstr;

constexpr std::size_t length = 4;

std::string fault_of(Steps (*schedule)(Task&), bool in_place = false, Arrival delivery = Arrival::late) {
  const Problem problem{
      .collective = Collective::allreduce, .count = 2 * length, .length = length, .in_place = in_place};
  return check(schedule, problem, Topology::parse("2"), {delivery}).fault;
}

Step add_peers_terms(const Task& task) {
  return task.rank == 0 ? combine(task.output, task.input, incoming, length, 1)
                        : combine(task.output, incoming, task.input, length, 0);
}

Steps exchange(Task& task) {
  co_yield send(1 - task.rank, task.input, length);
  co_yield add_peers_terms(task);
}

TEST(Checker, PassesASoundScheduleAndCountsItsCosts) {
  const Problem problem{.collective = Collective::allreduce, .count = length, .length = length};
  const CheckReport findings = check(exchange, problem, Topology::parse("1,1"));
  EXPECT_EQ(findings.fault, "");
  EXPECT_EQ(findings.messages, 1);
  EXPECT_EQ(findings.rounds, 1);
  EXPECT_EQ(findings.elements_sent, length);
  EXPECT_EQ(findings.elements_between_nodes, 2 * length);
}

TEST(Checker, FindsADeadlock) {
  EXPECT_THAT(fault_of([](Task& task) -> Steps {
                co_yield add_peers_terms(task);
                co_yield send(1 - task.rank, task.input, length);
              }),
              HasSubstr("deadlock: rank 0 waits for rank 1"));
}

TEST(Checker, FindsAMessageThatNobodyReceives) {
  EXPECT_THAT(fault_of([](Task& task) -> Steps {
                co_yield exchange(task);
                co_yield send(1 - task.rank, task.input, length);
              }),
              HasSubstr("never received"));
}

TEST(Checker, FindsUnequalLengths) {
  EXPECT_THAT(fault_of([](Task& task) -> Steps {
                co_yield send(1 - task.rank, task.input, length - 1);
                co_yield add_peers_terms(task);
              }),
              HasSubstr("sends 3 elements where rank 1 expects 4"));
}

TEST(Checker, FindsALostTerm) {
  EXPECT_THAT(fault_of([](Task& task) -> Steps { co_yield copy(task.output, task.input, length); }),
              HasSubstr("lost"));
}

TEST(Checker, FindsADoubledTerm) {
  EXPECT_THAT(fault_of([](Task& task) -> Steps {
                co_yield exchange(task);
                co_yield combine(task.output + 2, task.output + 2, task.input + 2, 1);
              }),
              HasSubstr("term in element 2"));
}

TEST(Checker, FindsOperandsInDifferentOrders) {
  EXPECT_THAT(fault_of([](Task& task) -> Steps {
                co_yield send(1 - task.rank, task.input, length);
                co_yield combine(task.output, task.input, incoming, length, 1 - task.rank);
              }),
              HasSubstr("different orders"));
}

TEST(Checker, DoesNotBufferSends) { EXPECT_THAT(fault_of(exchange, true), HasSubstr("term in element 0")); }

TEST(Checker, FindsDataThatLandsBeforeItsPlaceIsFree) {
  const auto hasty = [](Task& task) -> Steps {
    const BufferRef spare = task.new_scratch(length);
    co_yield send(1 - task.rank, task.input, length);
    co_yield copy(spare, task.input, length);
    co_yield receive(1 - task.rank, spare, length);
    co_yield task.rank == 0 ? combine(task.output, task.input, spare, length)
                            : combine(task.output, spare, task.input, length);
  };
  EXPECT_EQ(fault_of(hasty, false, Arrival::late), "");
  EXPECT_THAT(fault_of(hasty, false, Arrival::early), HasSubstr("term in element 0"));
}

TEST(Checker, FindsWritesOutsideTheTileAndTheBuffer) {
  EXPECT_THAT(fault_of([](Task& task) -> Steps {
                co_yield exchange(task);
                co_yield copy(task.output + length, task.input, 1);
              }),
              HasSubstr("overwrites element 4"));
  EXPECT_THAT(fault_of([](Task& task) -> Steps { co_yield copy(task.output + 2 * length, task.input, 1); }),
              HasSubstr("past the end"));
}

TEST(Checker, FindsABarrierThatLetsARankThrough) {
  const auto one_way = [](Task& task) -> Steps {
    co_yield task.rank == 0 ? send(1, {Area::scratch}, 0) : receive(0, {Area::scratch}, 0);
  };
  EXPECT_THAT(check(one_way, {.collective = Collective::barrier}, Topology::parse("2")).fault,
              HasSubstr("rank 0 leaves the barrier before rank 1"));
}

}  // namespace
}  // namespace fabmark::coll
