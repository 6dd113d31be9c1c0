#include <gmock/gmock.h>

#include "support/mpi.hpp"
#include "support/sanitizers.hpp"
#include "util/text.hpp"

namespace fabmark::test {
namespace {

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

TEST(UnderMpi, RandomCallsAreRightWhenAllAreTaken) {
  expect_each_taken(passes(mpirun(2), "RandomCalls.*:Semantics.*"));
  expect_each_taken(passes(mpirun(5), "RandomCalls.* --gtest_random_seed=2"));
}

TEST(UnderMpi, RandomCallsAreRightWhenSomeArePassedOn) {
  passes(mpirun(2), "RandomCalls.* --gtest_random_seed=3", "FABMARK_MPI_TAKE=");
  // Ranks that share a core are not timed, so what is taken does not depend on the machine.
  EXPECT_THAT(passes(mpirun(3) + "--bind-to none taskset -c " + std::to_string(sched_getcpu()) + " ",
                     "RandomCalls.* --gtest_random_seed=4", "FABMARK_MPI_TAKE="),
              ContainsRegex("MPI_Allreduce [1-9][0-9]* taken, [1-9][0-9]* passed on"));
}

TEST(UnderMpi, RandomCallsAreRightBetweenHosts) {
  SKIP_WITHOUT_FAKE_NODES();
  expect_each_taken(passes(fake_nodes("2,1"), "RandomCalls.*:Semantics.NoSignal*:Semantics.*Rank*"));
}

TEST(UnderMpi, WhatItCannotRunIsPassedOn) {
  EXPECT_THAT(passes(mpirun(3), "PassedOn.*"),
              HasSubstr("MPI_Allreduce 0 taken, 3 passed on\nfabmark: MPI_Bcast 0 taken, 1"));
}

TEST(UnderMpi, CommunicatorsThatAreUsedBrieflyAreNotSetUp) {
  EXPECT_EQ(passes(mpirun(2), "Tallied.Briefly*", "FABMARK_MPI_TAKE="),
            "fabmark: MPI_Allreduce 0 taken, 500 passed on\n");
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
  EXPECT_THAT(passes(mpirun(2) + "prlimit --fsize=20000000 ", "Tallied.Allocates*"),
              HasSubstr("MPI_Allreduce 1 taken"));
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

TEST(UnderMpi, ItExportsOnlyMpisNamesCallsOnlyPmpiAndDoesNotLinkLibfabric) {
  const std::string defined = run("nm -D --defined-only --format=just-symbols " FABMARK_PMPI).out;
  EXPECT_THAT(split(trim(defined), '\n'),
              ::testing::AllOf(::testing::SizeIs(12), ::testing::Each(::testing::StartsWith("MPI_"))));
  EXPECT_THAT(run("nm -D --undefined-only " FABMARK_PMPI).out,
              ::testing::AllOf(HasSubstr(" PMPI_Iallreduce"), Not(ContainsRegex(" MPIX?_[A-Z][a-z_]"))));
  EXPECT_THAT(run("readelf -dr " FABMARK_PMPI).out, Not(ContainsRegex("libfabric.so| MPI_[A-Z][a-z_]")));
}

}  // namespace
}  // namespace fabmark::test
