#include <gmock/gmock.h>

#include "results/compare/log_costs.hpp"
#include "results/fixtures.hpp"
#include "results/schema/formats.hpp"

namespace fabmark::test {
namespace {

using ::testing::ElementsAre, ::testing::IsEmpty;

Result stored_row(std::string_view variant) {
  const std::vector<Result> rows = rows_in(sample("cluster-schema2.csv"));
  return rows.at(std::ranges::find(rows, variant, &Result::variant) - rows.begin());
}

Result row_with_note(std::string_view note) {
  return rows_in(fmt::format("provider,p50_us,note\ntcp;ofi_rxm,1,\"{}\"\n", note)).at(0);
}

TEST(DerivedFacts, ALinkOfSchemaTwoHasItsEndsAndFindings) {
  const Result slow = stored_row("bandwidth node3 -> node1");
  EXPECT_EQ(slow.from_host, "node3");
  EXPECT_EQ(slow.to_host, "node1");
  EXPECT_EQ(slow.metric, "mb_per_s");
  EXPECT_EQ(slow.expected_mb_per_s, 45);
  EXPECT_EQ(slow.slow_node, "node3");
  EXPECT_THAT(slow.findings, ElementsAre(LinkFinding::slow_node));
  EXPECT_THAT(slow.caveats, ElementsAre(Caveat::oversubscribed));
  EXPECT_THAT(stored_row("latency node1 -> node2").findings, IsEmpty());
}

TEST(DerivedFacts, AProbeOfSchemaTwoIsALatencyAndItsLoadARate) {
  EXPECT_EQ(stored_row("ring").metric, "mb_per_s");
  EXPECT_EQ(stored_row("ring latency loaded").metric, "p50_us");
  EXPECT_EQ(stored_row("ring latency loaded").probe, Probe::loaded);
}

TEST(DerivedFacts, ACollectiveOfSchemaTwoHasItsGroupsAndItsChoice) {
  const Result row = stored_row("sum/2-block-groups");
  EXPECT_EQ(row.groups, 2);
  EXPECT_THAT(row.chosen, ::testing::StartsWith("pu"));
  EXPECT_THAT(row.settings, ::testing::EndsWith("tile=auto"));
  EXPECT_THAT(row.caveats, ElementsAre(Caveat::oversubscribed, Caveat::few_samples));
}

TEST(DerivedFacts, OnlyAFasterProviderThatWasPassedOverIsAFallback) {
  const Result row =
      row_with_note("passed over verbs;ofi_rxm on mlx5_0: no memory; passed over mlx5_1: it is down");
  EXPECT_THAT(row.caveats, ElementsAre(Caveat::fallback));
  EXPECT_EQ(row.passed_over, "verbs;ofi_rxm on mlx5_0: no memory; mlx5_1: it is down");
  EXPECT_THAT(row_with_note("passed over tcp;ofi_rxm on docker0: timed out").caveats, IsEmpty());
  EXPECT_THAT(row_with_note("passed over eth1: rank 1 lacks it, or it is down there").caveats, IsEmpty());
  EXPECT_EQ(row_with_note("skipped: no atomics").status, Status::skipped);
}

TEST(DerivedFacts, TheLatencyOfAHostCalledUpstreamIsJudgedByItsTime) {
  ResultSet run("run");
  run.add(rows_in("benchmark,variant,p50_us,mb_per_s\nlinks,latency upstream1 -> node2,9,2\n").at(0));
  const auto& [key, measurement] = *run.measurements().begin();
  EXPECT_EQ(default_metric(key, measurement, measurement).name, "p50_us");
}

TEST(DerivedFacts, TheNoteOfSchemaThreeIsNotSearched) {
  Result row{.variant = "window", .note = "skipped a beat; slow node node1"};
  row.p50_us = 1;
  row.metric = "p50_us";
  row.caveats = {Caveat::fallback, Caveat::paused};
  const Result read = rows_in(csv_header() + csv_row(row)).at(0);
  EXPECT_EQ(read.status, Status::ok);
  EXPECT_EQ(read.metric, "p50_us");
  EXPECT_EQ(read.caveats, row.caveats);
  EXPECT_THAT(read.findings, IsEmpty());
}

TEST(DerivedFacts, ColumnsOfAnotherToolMayHaveTheSameNames) {
  const Result row = rows_in("benchmark,status,metric,p50_us,mb_per_s\nbandwidth,passed,speed,1,2\n").at(0);
  EXPECT_EQ(row.status, Status::ok);
  EXPECT_EQ(row.metric, "mb_per_s");
}

}  // namespace
}  // namespace fabmark::test
