#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/mpi.hpp"
#include "support/sanitizers.hpp"
#include "util/text.hpp"

namespace fabmark::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

/// Returns what the library printed. It takes all that it can, unless `variables` say otherwise.
std::string passes(const std::string& launcher, const std::string& filter,
                   const std::string& variables = "") {
  const Outcome outcome = run(launcher + "env FABMARK_MPI_REPORT=1 FABMARK_MPI_TAKE=all " + variables +
                              " mpi_program --gtest_brief=1 --gtest_color=no --gtest_filter=" + filter);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, ContainsRegex("PASSED  . [1-9]"));
  return outcome.err;
}

void expect_each_taken(const std::string& report) {
  for (const char* name :
       {"Allreduce", "Allgather", "Reduce_scatter_block", "Bcast", "Alltoall", "Reduce", "Barrier"})
    EXPECT_THAT(report, ContainsRegex(std::string("fabmark: MPI_") + name +
                                      " [1-9][0-9]+ taken, [0-9]+ passed on\n"));
}

constexpr const char* by_default = "FABMARK_MPI_TAKE=";

TEST(UnderMpi, CallsAreRightWhenAllAreTaken) {
  expect_each_taken(passes(mpirun(2), "RandomCalls.*:Semantics.*:Results.* --threads"));
  expect_each_taken(passes(mpirun(6), "RandomCalls.*:Semantics.A* --gtest_random_seed=2"));
}

TEST(UnderMpi, CallsAreRightWhenSomeArePassedOn) {
  EXPECT_THAT(
      passes(mpirun(2), "RandomCalls.*:Semantics.*:Results.* --gtest_random_seed=3 --threads", by_default),
      HasSubstr("because with MPI_THREAD_MULTIPLE"));
  EXPECT_THAT(passes(mpirun(3), "RandomCalls.*:Semantics.*:Results.* --gtest_random_seed=4", by_default),
              ContainsRegex("MPI_Reduce [1-9][0-9]* taken, [1-9][0-9]* passed on"));
}

TEST(UnderMpi, CallsAreRightBetweenHosts) {
  SKIP_WITHOUT_FAKE_NODES();
  expect_each_taken(
      passes(fake_nodes("2,1"), "Semantics.NoSignal*:Semantics.*Rank*:Semantics.ACallback*:RandomCalls.*"));
  EXPECT_THAT(passes(fake_nodes("1,1"), "Tallied.ThreeSums:Tallied.OneRound*", by_default),
              AllOf(HasSubstr("MPI_Allreduce 0 taken, 3 passed on\nfabmark:   3 because between nodes"),
                    HasSubstr("MPI_Allgather 0 taken")));
}

TEST(UnderMpi, CallsInFinalizeAreStillTaken) {
  EXPECT_THAT(passes(mpirun(2), "LastWords.*", by_default), HasSubstr("MPI_Allreduce 2 taken"));
  SKIP_WITHOUT_FAKE_NODES();
  EXPECT_THAT(passes(fake_nodes("1,1"), "LastWords.*"), HasSubstr("MPI_Allreduce 2 taken"));
}

TEST(UnderMpi, WhatItCannotRunIsPassedOnWithItsReason) {
  EXPECT_THAT(
      passes(mpirun(3), "PassedOn.*"),
      HasSubstr("MPI_Allreduce 0 taken, 3 passed on\n"
                "fabmark:   1 because the communicator has one rank, two groups or ranks of another job\n"
                "fabmark:   2 because the library has no such operation for this datatype\n"
                "fabmark: MPI_Bcast 0 taken, 1"));
}

TEST(UnderMpi, ASumIsTakenFromItsFirstCallOnEveryCommunicator) {
  EXPECT_EQ(passes(mpirun(2), "Tallied.Briefly*", by_default),
            "fabmark: MPI_Allreduce 500 taken, 0 passed on\n");
}

TEST(UnderMpi, OtherCallsAreTriedOnlyOnceTheyHaveComeOften) {
  EXPECT_THAT(
      passes(mpirun(2), "Tallied.FewGathers", by_default),
      HasSubstr(
          "MPI_Allgather 0 taken, 12 passed on\nfabmark:   12 because the call had not yet come often"));
  EXPECT_THAT(passes(mpirun(2), "Tallied.OneRound*", by_default),
              HasSubstr("MPI_Allgather 8 taken, 12 passed on"));
}

TEST(UnderMpi, TheTuningTableOverridesRuleAndClockButNeverHasTheKernelCopy) {
  const TempDir folder;
  write_file(folder / "table",
             "allreduce 0-64k take=no\nallreduce 64k-inf path=single-copy\nallgather 0-inf "
             "take=yes\ntopology any\n");
  EXPECT_THAT(
      passes(mpirun(2), "Tallied.ThreeSums:Tallied.FewGathers:Results.ArriveInMemory*",
             std::string(by_default) + " FABMARK_TUNING=" + folder / "table"),
      AllOf(HasSubstr("3 because the tuning table says take=no"), HasSubstr("MPI_Allgather 12 taken")));
}

TEST(UnderMpi, ARankWithoutTheLibraryEndsTheJobWithAMessage) {
  if (sanitized) GTEST_SKIP() << "a sanitizer's library must be loaded first";
  const Outcome outcome = run(mpirun(1) + "env FABMARK_MPI_TIMEOUT=1 LD_PRELOAD=" FABMARK_PMPI
                                          " plain_mpi_program : -np 1 plain_mpi_program");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err,
              ContainsRegex("rank 1 has not answered .* Every rank must load libfabmark-mpi.so"));
}

TEST(UnderMpi, ItWorksBeforeAndAfterAnotherTool) {
  if (sanitized) GTEST_SKIP() << "a sanitizer's library must be loaded first";
  const auto report_with = [](const std::string& libraries) {
    return run(mpirun(2) + "env FABMARK_MPI_REPORT=1 LD_PRELOAD=" + libraries +
               " plain_mpi_program --gtest_filter=Tallied.ThreeSums:Results.ArriveInTypes*");
  };
  const auto both_worked =
      AllOf(HasSubstr("tool: 1 start, "), Not(HasSubstr(" 0 broadcast")), HasSubstr("MPI_Allreduce 3 taken"));
  EXPECT_THAT(report_with(FABMARK_PMPI ":" FABMARK_OTHER_TOOL).err, both_worked);
  EXPECT_THAT(
      report_with(FABMARK_OTHER_TOOL ":" FABMARK_PMPI).err,
      AllOf(both_worked, HasSubstr("MPI_Bcast goes to " FABMARK_OTHER_TOOL ", which is loaded first")));
}

TEST(UnderMpi, FortranReachesItInAllThreeWays) {
  if (sanitized) GTEST_SKIP() << "a sanitizer's library must be loaded first";
  if (run("mpifort --version").status != 0) GTEST_SKIP() << "needs mpifort";
  const TempDir folder;
  const std::string program = folder / "collectives";
  for (const char* way : {" -fallow-argument-mismatch", " -DUSE_MPI", " -DUSE_MPI_F08"}) {
    const Outcome built =
        run("mpifort " FABMARK_SOURCE_DIR "/tests/pmpi/collectives.F90 -o " + program + way);
    ASSERT_EQ(built.status, 0) << built;
    const Outcome outcome = run(
        mpirun(3) + "env FABMARK_MPI_REPORT=1 FABMARK_MPI_TAKE=all LD_PRELOAD=" FABMARK_PMPI " " + program);
    EXPECT_EQ(outcome.out, "right\n") << outcome;
    expect_each_taken(outcome.err);
    EXPECT_THAT(outcome.err, Not(HasSubstr("because"))) << way;
  }
}

TEST(UnderMpi, ALateRankIsAnErrorOnlyWithTheUsersTimeoutAndNothingIsPrintedUnasked) {
  EXPECT_EQ(passes(mpirun(2), "Tallied.OneRankIsLate", "FABMARK_MPI_REPORT="), "");
  const Outcome outcome =
      run(mpirun(2) + "env FABMARK_MPI_TAKE=all FABMARK_MPI_TIMEOUT=0.5 mpi_program --gtest_filter=*IsLate");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, ContainsRegex("fabmark: MPI_Allreduce: .* has waited 0.5 s"));
}

TEST(UnderMpi, AllRanksPassOnWithOneMessageIfSetUpFailsOnOne) {
  if (sanitized) GTEST_SKIP() << "a sanitizer's library must be loaded first";
  const std::string first_rank =
      "env FABMARK_MPI_REPORT=1 FABMARK_MPI_TAKE=all mpi_program --gtest_filter=RandomCalls.* : -np 1 ";
  const std::string report = passes(mpirun(1) + first_rank, "RandomCalls.*",
                                    "FABMARK_MPI_TAKE=none LD_PRELOAD=" FABMARK_NO_SOCKET_PAIRS);
  EXPECT_THAT(report, ContainsRegex("passed on to MPI: rank 1 .* cannot map the memory of rank 0"));
  EXPECT_THAT(report, Not(ContainsRegex("[1-9][0-9]* taken")));
  EXPECT_EQ(report.find("passed on to MPI"), report.rfind("passed on to MPI")) << report;
}

TEST(UnderMpi, ALimitOnFileSizesEndsNoProgram) {
  EXPECT_THAT(passes(mpirun(2) + "env OMPI_MCA_btl=self,tcp prlimit --fsize=1000000 ", "Tallied.ThreeSums"),
              AllOf(HasSubstr("cannot allocate"), HasSubstr("3 because setting up has failed")));
}

TEST(UnderMpi, AWrongSettingIsNamed) {
  EXPECT_THAT(
      passes(mpirun(2), "Semantics.NoSignal*", "FABMARK_MPI_TAKE=most"),
      HasSubstr("FABMARK_MPI_TAKE: 'most' is not one of faster, all, none\nfabmark: MPI_Allreduce 0 taken"));
}

TEST(UnderMpi, APythonProgramRunsWithItPreloaded) {
  if (sanitized ||
      run("/usr/bin/python3 -c 'import mpi4py, numpy' && mpirun --version | grep -q 'Open MPI) 4'").status !=
          0)
    GTEST_SKIP() << "needs Debian's mpi4py and its MPI, and no sanitizer";
  const Outcome outcome =
      run(mpirun(2) + "env FABMARK_MPI_REPORT=1 FABMARK_MPI_TAKE=all LD_PRELOAD=" FABMARK_PMPI
                      " /usr/bin/python3 " FABMARK_SOURCE_DIR "/tests/pmpi/collectives.py");
  EXPECT_EQ(outcome.status, 0) << outcome;
  expect_each_taken(outcome.err);
}

TEST(UnderMpi, ItExportsOnlyMpisNamesCallsOnlyPmpiAndLinksNeitherLibfabricNorOpenMp) {
  const std::string defined = run("nm -D --defined-only --format=just-symbols " FABMARK_PMPI).out;
  EXPECT_THAT(split(trim(defined), '\n'), ::testing::Each(ContainsRegex("^(P?MPI|mpi)_")));
  EXPECT_THAT(defined, AllOf(HasSubstr("MPI_Allreduce"), Not(HasSubstr("_mem"))));
  EXPECT_THAT(run("nm -D --undefined-only " FABMARK_PMPI).out,
              AllOf(HasSubstr(" PMPI_Iallreduce"), Not(ContainsRegex(" MPIX?_[A-Z][a-z_]"))));
  EXPECT_THAT(run("readelf -d " FABMARK_PMPI).out,
              AllOf(HasSubstr("libmpi"), Not(ContainsRegex("libfabric.so|lib[gi]?omp5?\\.so"))));
}

}  // namespace
}  // namespace fabmark::test
