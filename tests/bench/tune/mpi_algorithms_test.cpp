#include <gmock/gmock.h>

#include <algorithm>

#include "open_mpi.hpp"
#include "support/mpi.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(MpiAlgorithms, EachThatReallyRunsHasARowAndTheFastestIsTheBaseline) {
  SKIP_WITHOUT_OPEN_MPI();
  const Outcome outcome =
      run(mpirun(2) +
          "fabmark-allreduce --backend hybrid,mpi --mpi-algorithm all -S 4,256K -I 3 -w 0 -v --csv -");
  ASSERT_EQ(outcome.status, 0) << outcome;
  std::vector<Row> rows = outcome.rows();
  std::erase_if(rows, [](const Row& row) { return row.at("bytes") == "4" && row.at("backend") == "hybrid"; });
  ASSERT_THAT(column(rows, "algorithm"),
              ElementsAre("native", "1:basic_linear", "2:nonoverlapping", "3:recursive_doubling", "mesh",
                          "native", "1:basic_linear", "2:nonoverlapping", "3:recursive_doubling", "4:ring",
                          "5:segmented_ring/128k", "6:rabenseifner"));
  const Row& fastest = *std::ranges::min_element(rows.begin() + 5, rows.end(), {},
                                                 [](const Row& row) { return row.number("p50_us"); });
  EXPECT_THAT(fastest.at("note"), HasSubstr("mpi's fastest"));
  if (rows[4].at("speedup").empty()) GTEST_SKIP() << "one core gives no speed-up";
  EXPECT_NEAR(rows[4].number("speedup"), fastest.number("p50_us") / rows[4].number("p50_us"), 1e-6);
}

TEST(MpiAlgorithms, ARowNamesTheAlgorithmThatOneFallsBackTo) {
  SKIP_WITHOUT_OPEN_MPI();
  const std::vector<Row> rows =
      run(mpirun(3) + "fabmark-allgather --backend mpi --mpi-algorithm 3,neighbor -S 64 -I 1 -w 0 --csv -")
          .rows();
  ASSERT_THAT(column(rows, "algorithm"), ElementsAre("2:bruck", "4:ring"));
  EXPECT_THAT(rows[0].at("note"), HasSubstr("3:recursive_doubling falls back to this"));
}

TEST(MpiAlgorithms, WhatIsNotOfferedIsRefused) {
  const Outcome without_tuned =
      run("OMPI_MCA_coll=^tuned " + mpirun(2) + "fabmark-allgather --mpi-algorithm all");
  EXPECT_EQ(without_tuned.status, 2);
  EXPECT_THAT(without_tuned.err, HasSubstr("is not offered by this library"));
  SKIP_WITHOUT_OPEN_MPI();
  EXPECT_THAT(run(mpirun(3) + "fabmark-allgather --mpi-algorithm two_proc").err,
              HasSubstr("not one of Open MPI's algorithms for allgather on 3 ranks: 0:default, 1:linear"));
}

/// The whole MiB that rank 1 sends in two reduce-scatters of 8 MiB, as Open MPI's monitoring counts them. The
/// linear algorithm sends all of them to rank 0, and recursive halving half.
int mebibytes_sent(const std::string& options) {
  const TempDir folder;
  const Outcome outcome = run(
      "OMPI_MCA_pml=ob1,monitoring OMPI_MCA_pml_monitoring_enable=1 OMPI_MCA_pml_monitoring_enable_output=3 "
      "OMPI_MCA_pml_monitoring_filename=" +
      folder / "sent " + mpirun(2) + "fabmark-reduce-scatter --backend mpi -S 8M -I 1 -w 0 " + options);
  EXPECT_EQ(outcome.status, 0) << outcome;
  const std::string counts = read_file(folder / "sent.1.prof");
  return static_cast<int>(std::stoull(std::string(text_after(counts, "E\t1\t0").value_or("0"))) / MiB);
}

TEST(MpiAlgorithms, TheChosenOneReallyRuns) {
  SKIP_WITHOUT_OPEN_MPI();
  EXPECT_EQ(mebibytes_sent("--mpi-algorithm basic_linear"), 16);
  EXPECT_EQ(mebibytes_sent("--mpi-algorithm recursive_halving"), 8);
}

}  // namespace
}  // namespace fabmark::test
