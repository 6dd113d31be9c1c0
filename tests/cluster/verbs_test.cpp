#include <fmt/format.h>
#include <gmock/gmock.h>

#include "cluster/guest.hpp"

namespace fabmark::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// `two_hosts NAME PROGRAM ...` and `two_nodes NAME PROGRAM ...` leave NAME.csv and NAME.log. Each rank has a
/// host name of its own. No run names a provider.
constexpr const char* functions = R"(
  two_hosts() {
    fabmark-$2 -s 10.9.0.1 2>/dev/null &
    fabmark-$2 -I 8 -w 0 -v -c yield --csv $1.csv "${@:3}" 10.9.0.1 &>$1.log
    wait
  }
  two_nodes() {
    local-mpirun -np 2 --mca btl self,tcp unshare --uts sh -c 'hostname node$OMPI_COMM_WORLD_RANK; exec "$@"' - \
      fabmark-$2 -w 0 -v --timeout 120 --csv $1.csv "${@:3}" &>$1.log
  }
)";

struct VerbsCase {
  std::string command;
  std::string provider = "verbs;ofi_rxm";
};

/// Runs all cases in one boot. The files of each are named by its index.
ScriptRun expect_verified(const char* function, const std::vector<VerbsCase>& cases) {
  std::string script = functions;
  for (std::size_t i = 0; i < cases.size(); ++i)
    script += fmt::format("{0} {1} {2}; touch {1}.csv\n", function, i, cases[i].command);
  ScriptRun boot = run_in_guest(script);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    SCOPED_TRACE(cases[i].command + "\n" + boot.file(fmt::format("{}.log", i)));
    const std::vector<Row> rows = boot.rows(fmt::format("{}.csv", i));
    EXPECT_THAT(rows, Not(IsEmpty()));
    EXPECT_THAT(column(rows, "provider"), Each(cases[i].provider));
    EXPECT_THAT(column(rows, "wrong"), Each("0"));
  }
  return boot;
}

TEST(Verbs, EveryTwoHostPatternIsVerifiedOnTheCard) {
  SKIP_WITHOUT_PROGRAM("qemu-system-x86_64");
  std::vector<VerbsCase> cases{{"pingpong -e dgram -S l:64,1K", "verbs"},
                               {"bandwidth -e dgram -S 1K", "verbs"},
                               {"bandwidth -e msg -U -W 1 -I 2000 -S 8", "verbs"},
                               {"pingpong --tagged -S 4K"},
                               {"bandwidth --streams 2 -S 64K"},
                               {"rma --pattern poll -S 64"},
                               {"atomic -o sum -z uint64 -S 8"},
                               {"atomic -o sum -z uint64 -S 8 --form fetch"}};
  for (const char* options :
       {"pingpong -r -K -c fd --data-progress auto --threading safe", "bandwidth --use-fi-more",
        "rma -o writedata --use-fi-more", "rma -o read", "rma --pattern pingpong"}) {
    cases.push_back({fmt::format("{} -S l:64,64K -e msg", options), "verbs"});
  }
  for (const char* pattern : {"pingpong", "bandwidth", "bandwidth --bidirectional", "rma -o write",
                              "rma -o read", "rma -o writedata", "rma --pattern latency",
                              "bandwidth --pattern stream", "rma --pattern pingpong"}) {
    cases.push_back({fmt::format("{} -S l:64,64K", pattern)});
  }
  expect_verified("two_hosts", cases);
}

TEST(Verbs, EveryCollectiveAndTheLinksAreVerifiedBetweenNodes) {
  SKIP_WITHOUT_PROGRAM("qemu-system-x86_64");
  std::vector<VerbsCase> cases{{"links -S 16K -I 5 --threshold 100 --latency-factor 1e6"},
                               {"allgather-add --backend fabric -I 2 -S 256K -d all"},
                               // Soft-RoCE's largest message is 8 MiB.
                               {"broadcast --backend fabric -I 1 -S 9M --tile 9M"},
                               {"barrier --backend hybrid -I 2"},
                               {"bandwidth --pairs -I 8 -S 64K -d all -c yield"},
                               {"traffic --pattern ring -I 8 -S 64K -d all"}};
  for (const char* name : {"allgather-add", "allgather", "allreduce", "reduce-scatter", "broadcast",
                           "alltoall --zipf 1", "reduce --op avg --root 1"})
    cases.push_back({fmt::format("{} --backend hybrid -I 2 -S l:64,64K", name)});
  for (const char* name : {"gather", "scatter"})
    cases.push_back({fmt::format("{} --backend hybrid -I 2 --counts 9,20000 --algorithm all", name)});
  const ScriptRun boot = expect_verified("two_nodes", cases);
  EXPECT_THAT(boot.file("0.log"), AllOf(HasSubstr("rxe0"), HasSubstr("rxe1")));
  EXPECT_THAT(boot.file("1.log"), HasSubstr("verbs;ofi_rxm on rxe0 rxe1"));
}

TEST(Verbs, AnMpiProgramsBuffersAreRegisteredForEachCall) {
  SKIP_WITHOUT_PROGRAM("qemu-system-x86_64");
  const ScriptRun boot = run_in_guest(R"(
    local-mpirun -np 2 --mca btl self,tcp unshare --uts sh -c 'hostname node$OMPI_COMM_WORLD_RANK; exec "$@"' - \
      env FABMARK_MPI_TAKE=all FABMARK_MPI_REPORT=1 FI_PROVIDER='verbs,ofi_rxm' mpi_program \
      --gtest_filter='Semantics.NoSignal*:Semantics.Inputs*:Semantics.AnAddress*' &>job.log)");
  EXPECT_THAT(boot.file("job.log"),
              AllOf(HasSubstr("3 tests."), Not(HasSubstr("FAILED")), HasSubstr(" taken, 0 passed on")));
}

TEST(Verbs, ALowLimitOnLockedMemoryIsNamedWhereTheCardIsPassedOver) {
  SKIP_WITHOUT_PROGRAM("qemu-system-x86_64");
  const ScriptRun boot = run_in_guest(std::string(functions) + R"(
    export -f two_hosts two_nodes
    ulimit -l 8192
    setpriv --bounding-set -ipc_lock --inh-caps -ipc_lock bash -c '
      fabmark-info >info.log
      two_hosts pair pingpong -S 64
      two_nodes job allreduce --backend fabric -I 2 -S 64')");
  EXPECT_THAT(boot.file("info.log"), AllOf(HasSubstr("(ulimit -l): 8m"), ContainsRegex("rxe1 .* active")));
  for (const char* name : {"pair.csv", "job.csv"}) {
    EXPECT_THAT(column(boot.rows(name), "note"),
                ElementsAre(AllOf(HasSubstr("passed over verbs;ofi_rxm"), HasSubstr("ulimit -l"))));
  }
}

}  // namespace
}  // namespace fabmark::test
