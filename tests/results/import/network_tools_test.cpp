#include <fmt/core.h>

#include <cmath>

#include "results/compare/comparison.hpp"
#include "results/fixtures.hpp"
#include "results/schema/formats.hpp"

namespace fabmark::test {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Optional;
using ::testing::Pair;

auto is_near(double value) { return Optional(DoubleNear(value, value * 1e-4)); }

std::string up_to(const std::string& text, std::string_view end) {
  return text.substr(0, text.find(end) + end.size());
}

TEST(Perftest, Tables) {
  const auto rows = rows_in(sample("perftest.txt"));
  ASSERT_EQ(rows.size(), 17);
  EXPECT_EQ(rows[0].benchmark, "ib_write_bw");
  EXPECT_EQ(rows[0].domain, "rxe1");
  EXPECT_EQ(rows[0].settings, "connection=RC mtu=4096 tx_depth=50 inline=0");
  EXPECT_EQ(rows[0].bytes, 65536);
  EXPECT_THAT(rows[0].mb_per_s, is_near(20.89 * 1.048576));
  EXPECT_EQ(rows[1].p50_us, 93.34);
  EXPECT_EQ(rows[1].mean_us, 91.78);
  EXPECT_EQ(rows[1].p99_us, 275.75);
  EXPECT_EQ(rows[2].variant, "bidirectional");
  EXPECT_EQ(rows[2].streams, 2);
  EXPECT_EQ(rows[3].mean_us, 40.69);
  EXPECT_EQ(rows[4].benchmark, "ib_atomic_lat");
  EXPECT_EQ(rows[4].variant, "fetch and add");
  EXPECT_THAT(rows[5].mb_per_s, is_near(2 * 0.002697)) << "perftest printed 0.01";
}

TEST(Perftest, JsonGivesTheRowsOfTheTable) {
  const auto tables = rows_in(sample("perftest.txt"));
  const auto rows = rows_in(sample("perftest-4.5.json"));
  ASSERT_EQ(rows.size(), 4);
  for (std::size_t i = 0; i < rows.size(); ++i) EXPECT_EQ(csv_row(rows[i]), csv_row(tables[i]));

  const Result row = rows_in(sample("perftest.json")).at(0);
  EXPECT_EQ(row.benchmark, "ib_write_bw");
  EXPECT_EQ(row.variant, "imm");
  EXPECT_THAT(row.mb_per_s, is_near(196.4 * 125));
}

TEST(Perftest, TheMessageRateShowsTheUnit) {
  const auto row_with = [](std::string_view unit, double bandwidth) {
    return rows_in(fmt::format("#bytes #iterations BW peak[{0}] BW average[{0}] MsgRate[Mpps]\n"
                               "2000000 1000 0.00 {1:.2f} 0.005000\n",
                               unit, bandwidth))
        .at(0);
  };
  for (const Result& row : {row_with("MB/sec", 9536.74), row_with("MB/sec", 10000),
                            row_with("MiB/sec", 9536.74), row_with("Gb/sec", 80)}) {
    EXPECT_THAT(row.mb_per_s, is_near(10000));
    EXPECT_EQ(row.note, "");
  }
  EXPECT_THAT(row_with("Gb/sec", 40).mb_per_s, is_near(5000));
  EXPECT_THAT(row_with("Gb/sec", 40).note, HasSubstr("not the size times the message rate"));
  EXPECT_FAILS(UsageError, rows_in(replaced(sample("perftest.json"), {{"196.40", "50.00"}})),
               "unit is unknown");
}

TEST(Perftest, CutOutputAndWrongData) {
  const std::string log = sample("perftest.txt");
  EXPECT_EQ(rows_in(up_to(log, "0.000334")).size(), 1);
  EXPECT_FAILS(UsageError, rows_in(up_to(log, "0.0003")), "file:23: the file is cut off");
  EXPECT_FAILS(UsageError, rows_in(up_to(log, "20.89")), "file:23: the row is cut off");
  EXPECT_FAILS(UsageError, rows_in(up_to(sample("perftest-4.5.json"), "93.34,\n")), "the JSON is cut off");
  EXPECT_EQ(rows_in(log + "VALIDATION: FAILED - 3 error(s)\n").back().wrong, 1);
}

TEST(Perftest, ReportBothIsOneLaunch) {
  const auto table = [](std::string_view above, double gigabits) {
    return fmt::format(
        "{}\n-----\n#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n"
        "1000000 5000 0.00 {:.2f} {:.6f}\n-----\n",
        above, gigabits, gigabits / 8000);
  };
  const std::string log = table("RDMA_Write Bidirectional BW Test", 180) + table(" Local results: ", 92) +
                          table(" Remote results: ", 88);
  const auto rows = rows_in(log + log);
  ASSERT_EQ(rows.size(), 2);
  for (const Result& row : rows) EXPECT_THAT(row.mb_per_s, is_near(22500));
}

TEST(Perftest, GpuRunsHaveRowsOfTheirOwn) {
  const std::string host = up_to(sample("perftest.txt"), "0.000334\n");
  const std::string settings = rows_in(host).at(0).settings;
  for (const auto& [gpu, memory] :
       {std::pair("initializing CUDA\n" + host + "deallocating GPU buffer 0x7f\n", "cuda"),
        {"$ ib_write_bw -d rxe1 --use_cuda=0 node2\n" + host, "cuda"},
        {replaced(host, {{" Data ex.", " Use ROCm memory : ON\n Data ex."}}), "rocm"}}) {
    const auto rows = rows_in(gpu + host);
    EXPECT_EQ(rows.at(0).settings, settings + " memory=" + memory);
    EXPECT_EQ(rows.at(1).settings, settings);
  }
  EXPECT_THAT(
      rows_in(replaced(sample("perftest.json"), {{R"("Mtu")", R"("cuda_device": 0, "Mtu")"}})).at(0).settings,
      HasSubstr("memory=cuda"));
}

TEST(Ucx, GpuRunsHaveRowsOfTheirOwn) {
  const std::string host = up_to(sample("ucx.txt"), "125872\n");
  const auto rows =
      rows_in("$ ucx_perftest n2 -t tag_lat -m cuda\n" + host + "$ ucx_perftest n2 -t tag_lat\n" + host +
              "| Test: tag match latency |\n| Send memory: cuda |\n| Recv memory: host |\n" + host);
  EXPECT_EQ(joined(rows, ";", &Result::settings), "memory=cuda;;memory=cuda,host");
  std::string settings;
  read_results(host, "tag_lat-rocm.log", [&](const Result& row) { settings = row.settings; });
  EXPECT_EQ(settings, "memory=rocm");
}

TEST(Ucx, TheTableSaysWhetherARowIsALatency) {
  const auto rows = rows_in("$ ucx_perftest n2 -t stream_lat\n" + sample("ucx.txt"));
  EXPECT_EQ(rows.at(0).metric, "p50_us");
  EXPECT_EQ(rows.at(1).metric, "mb_per_s");
}

TEST(Ucx, OnlyFinalRowsCount) {
  const auto rows = rows_in(sample("ucx.txt") + sample("ucx.csv"));
  EXPECT_EQ(joined(rows, ", ",
                   [](const Result& row) { return fmt::format("{}{}", row.variant, row.bytes.value_or(0)); }),
            "64, 65536, 8, 4096, 8, small8, large1048576, small8, large1048576, tag match bandwidth256, "
            "1024, 4096, small8, large1048576");
  EXPECT_EQ(rows.at(0).mean_us, 7.945);
  EXPECT_EQ(rows.at(0).p50_us, 6.773);
  EXPECT_THAT(rows.at(1).mb_per_s, is_near(1320.04 * 1.048576));
  EXPECT_EQ(rows.at(1).p50_us, std::nullopt);
  EXPECT_EQ(rows.at(3).transfers_per_s, 65356);
  EXPECT_EQ(rows.at(4).p99_us, 11.708);
  EXPECT_EQ(rows.at(7).run_id, "file#2");
}

constexpr std::string_view old_ucx_header =
    "| # iterations | typical | average | overall |  average |  overall |   average |   overall |\n";

TEST(Ucx, TheSizeIsWorkedOutAtEverySpeed) {
  for (const double size : {1, 8, 100, 1500, 4096, 4097, 65536, 1000000, 1048576, 3145728, 1073741824}) {
    for (int i = 0; i < 19; ++i) {
      const double us = 0.1 * std::pow(1.37, i) + size / 12'345;
      const Result row =
          rows_in(fmt::format("{0}1000 0.000 {1:.3f} {1:.3f} {2:.2f} {2:.2f} {3:.0f} {3:.0f}\n",
                              old_ucx_header, us, size / us / 1.048576, 1e6 / us))
              .at(0);
      EXPECT_EQ(row.bytes, size) << us;
    }
  }
  const auto slow =
      rows_in(std::string(old_ucx_header) + "1000 0.000 1000.000 1000.000 0.01 0.01 1000 1000\n");
  EXPECT_THAT(slow.at(0).note, HasSubstr("size is estimated"));
}

TEST(Ucx, OlderVersionsEndWithTheirResult) {
  const auto rows = rows_in(fmt::format(
      "$ ucx_perftest node2 -t tag_lat -N\n{}500,000 1.900 2.000 2.000 3.81 3.81 500,000 500,000\n"
      "1,000,000 1.900 3.000 2.500 2.54 3.05 333,333 400,000\nexit status 0",
      old_ucx_header));
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].variant, "tag_lat");
  EXPECT_EQ(rows[0].iterations, 1'000'000);
  EXPECT_EQ(rows[0].mean_us, 2.5);
}

TEST(Ucx, TheFileMayNameTheTest) {
  const auto compare_with_itself = [](const std::string& file) {
    const std::string log = up_to(sample("ucx.csv"), "116019\n");
    ResultSet side("side");
    read_results(log + log, file, [&](const Result& row) { side.add(row); });
    const Comparison comparison = compare(side, side, {});
    return std::pair(comparison.verdicts.at(0).key[KeyColumn::variant], comparison.pools_unnamed_logs);
  };
  EXPECT_THAT(compare_with_itself("runs/ucp-put-lat.3.csv"), Pair("ucp_put_lat", false));
  EXPECT_THAT(compare_with_itself("runs/3.csv"), Pair("", true));
}

TEST(Ucx, CutOutput) {
  const std::string log = sample("ucx.txt");
  EXPECT_EQ(rows_in(up_to(log, "125872")).size(), 1);
  EXPECT_FAILS(UsageError, rows_in(up_to(log, "12587")), "file:7: the file is cut off");
  EXPECT_FAILS(UsageError, rows_in(up_to(log, "7.945")), "file:7: the row is cut off");
  EXPECT_FAILS(UsageError, rows_in(up_to(log, "122071\n")), "before its final row");
  EXPECT_FAILS(UsageError, rows_in(up_to(log, "122071\n") + log), "before its final row");
  EXPECT_FAILS(UsageError, rows_in(up_to(sample("ucx.csv"), "6.230")), "the row is cut off");
}

TEST(Ucx, EditedCsvIsRefused) {
  EXPECT_FAILS(UsageError, rows_in(replaced(sample("ucx.csv"), {{"6.250", "n/a"}})),
               "file:6: the row is cut off or damaged");
  EXPECT_FAILS(UsageError, rows_in(replaced(sample("ucx.csv"), {{",", ";"}})), "give the original");
}

TEST(Iperf3, TheRateIsWhatArrived) {
  const auto rows = rows_in(sample("iperf3-tcp.json") + sample("iperf3-udp.json") +
                            sample("iperf3-bidir.json") + sample("iperf3-server.json"));
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[0].variant, "tcp");
  EXPECT_EQ(rows[0].bytes, 128 * KiB);
  EXPECT_EQ(rows[0].streams, 2);
  EXPECT_THAT(rows[0].mb_per_s, Optional(DoubleNear(14101.7137 / 8, 0.001)));
  EXPECT_THAT(rows[0].min_stream_mb_per_s, is_near(880.7));
  EXPECT_EQ(rows[0].started_at, "2026-12-30T04:41:07Z");
  EXPECT_EQ(rows[1].variant, "udp reverse");
  EXPECT_THAT(rows[1].mb_per_s, is_near(16852.64 / 8));
  EXPECT_EQ(rows[1].lost, 3750);
  EXPECT_EQ(rows[2].variant, "tcp bidirectional");
  EXPECT_THAT(rows[2].mb_per_s, is_near((17996.11 + 16094.39) / 8));
  EXPECT_THAT(rows[3].mb_per_s, is_near(30390.77 / 8));
  EXPECT_THAT(rows[3].note, HasSubstr("the sender's"));
}

TEST(Iperf3, OlderUdpAndStreamsOfEvents) {
  const std::string start =
      R"({"connected":[],"test_start":{"protocol":"UDP","num_streams":1,"blksize":1000}})";
  const std::string end = R"({"sum":{"seconds":2,"bits_per_second":8e6,"packets":2000,"lost_packets":500}})";
  const std::string started = R"({"event":"start","data":)" + start + "}\n";
  const auto rows =
      rows_in(R"({"start":)" + start + R"(,"intervals":[],"end":)" + end + "}\n" + started +
              R"({"event":"interval","data":{}})" + "\n" + R"({"event":"end","data":)" + end + "}");
  ASSERT_EQ(rows.size(), 2);
  for (const Result& row : rows) EXPECT_THAT(row.mb_per_s, is_near(0.75));
  EXPECT_EQ(rows[1].run_id, "file#2");
  EXPECT_FAILS(UsageError, rows_in(started), "cut off before its end");
  EXPECT_FAILS(UsageError, rows_in(started + R"({"event":"error","data":"interrupt"})"), "failed: interrupt");
}

TEST(Iperf3, FailedRunsAreRefused) {
  EXPECT_FAILS(UsageError, rows_in(R"({"start":{},"intervals":[],"end":{},"error":"unable to connect"})"),
               "iperf3 failed: unable to connect");
  EXPECT_FAILS(UsageError, rows_in(R"({"start":{},"intervals":[],"end":{}})"), "'test_start' not found");
  EXPECT_FAILS(UsageError, rows_in(sample("iperf3-tcp.json").substr(0, 2000)), "cut off");
}

/// A document of an older iperf3 with these members in its `end`.
std::string old_iperf3(std::string_view protocol, std::string_view end) {
  return fmt::format(R"({{"start":{{"test_start":{{"protocol":"{}","num_streams":1,"blksize":1000}}}},
                         "intervals":[{{"sum":{{"lost_percent":	-nan}},"sum":{{}}}}],"end":{{{}}}}})",
                     protocol, end);
}

TEST(Iperf3, OlderVersionsRepeatTheirKeysForTheSecondDirection) {
  const Result tcp = rows_in(old_iperf3("TCP", R"("sum_sent":{},"sum_received":{"bits_per_second":8e9},
                                                  "sum_sent":{},"sum_received":{"bits_per_second":8.8e9})"))
                         .at(0);
  EXPECT_EQ(tcp.variant, "tcp bidirectional");
  EXPECT_THAT(tcp.mb_per_s, is_near(2100));
  const Result udp = rows_in(old_iperf3("UDP", R"("sum":{"seconds":2,"packets":4000,"lost_packets":0},
                                                  "sum":{"seconds":2,"packets":4000,"lost_packets":2000})"))
                         .at(0);
  EXPECT_EQ(udp.variant, "udp bidirectional");
  EXPECT_THAT(udp.mb_per_s, is_near(3));
  EXPECT_EQ(udp.lost, 2000);
  EXPECT_THROW(rows_in(old_iperf3("TCP", R"("sum_received":{"bits_per_second":-nan})")), UsageError);
}

TEST(Iperf3, AServersLogEndsWithItsInterruption) {
  const std::string test = sample("iperf3-server.json");
  const auto idle = [](std::string_view error) {
    return fmt::format(R"({{"start":{{"connected":[]}},"intervals":[],"end":{{}},"error":"{}"}})"
                       "\n",
                       error);
  };
  const std::string interruption = "interrupt - the server has terminated";
  EXPECT_EQ(
      rows_in(test + idle("error - unable to receive cookie at server: ") + test + idle(interruption)).size(),
      2);
  EXPECT_FAILS(
      UsageError,
      rows_in(replaced(test, {{R"("intervals")", R"("error":")" + interruption + R"(","intervals")"}})),
      interruption);
}

TEST(ToolJson, JsonThatIsNoResultIsPassedOver) {
  for (const char* json : {R"([{"ifname":"fab0","mtu":9000}])", R"([{"label":["a"],"bytes":"many"}])",
                           R"({"schema":"urn:x","host":None})", R"({"results":[{"name":"a \" ]"}]})"})
    EXPECT_EQ(rows_in(fmt::format("{}\n{}", json, sample("osu.txt"))).size(), 6) << json;
}

TEST(Rates, RealOutputAgreesWithItself) {
  for (const char* name : {"fabtests.txt", "fabtests.yaml", "osu.txt", "imb.txt", "nccl.txt", "nccl.json",
                           "rccl.json", "perftest.txt", "ucx.txt", "ucx.csv", "iperf3-tcp.json",
                           "iperf3-udp.json", "iperf3-bidir.json", "iperf3-server.json"}) {
    for (const Result& row : rows_in(sample(name)))
      EXPECT_FALSE(row.has(Caveat::inconsistent)) << csv_row(row);
  }
}

TEST(Rates, ABandwidthThatContradictsItsRowIsMarked) {
  for (const auto& [name, figure, other] : {std::tuple("fabtests.txt", "4194.30", "8388.60"),
                                            {"fabtests.yaml", "MB/sec: 32.", "MB/sec: 36."},
                                            {"osu.txt", "2048.00", "4096.00"},
                                            {"imb.txt", "512.00", "1024.00"},
                                            {"nccl.txt", "104.9", "114.9"},
                                            {"nccl.json", "104.9", "94.9"},
                                            {"rccl.json", "104.9", "94.9"},
                                            {"perftest.txt", "20.89", "30.89"},
                                            {"ucx.txt", "47.347", "57.347"},
                                            {"iperf3-tcp.json", "14101713", "15101713"}}) {
    const auto rows = rows_in(replaced(sample(name), {{figure, other}}));
    EXPECT_EQ(std::ranges::count_if(rows, [](const Result& row) { return row.has(Caveat::inconsistent); }), 1)
        << name;
  }
}

TEST(ToolJson, ALogMayHoldTablesBesideIt) {
  EXPECT_EQ(rows_in(sample("perftest.txt") + sample("iperf3-tcp.json") + sample("ucx.txt")).size(),
            17 + 1 + 10);
}

TEST(ToolJson, FabmarksOwnMayHaveTheSameMembers) {
  EXPECT_EQ(rows_in(R"({"schema":2,"nccl_version":1,"results":[{"p50_us":3}]})").at(0).p50_us, 3);
}

}  // namespace
}  // namespace fabmark::test
