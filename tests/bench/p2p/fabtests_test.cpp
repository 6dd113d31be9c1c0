// The command lines of fabtests 2.6.
#include <future>

#include "bench/p2p/fabtests_options.hpp"
#include "bench/p2p/harness.hpp"
#include "bootstrap/socket.hpp"
#include "strict/strict.hpp"

namespace fabmark::test {
namespace {

constexpr const char* as_fabtests = FABMARK_BIN_DIR "/../libexec/fabmark/";

/// Starting a program is mostly sleeping, so several cases run at once.
template <class Case>
void for_each_at_once(const std::vector<Case>& cases, const auto& check) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(8);
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < cases.size(); i = next++) check(cases[i]);
    });
  }
  for (std::future<void>& worker : workers) worker.get();
}

using Texts = std::pair<std::string, std::string>;

std::string translated(std::string_view line) {
  const Words words = words_of(line);
  return joined(bench::translate_fabtests_words({words.begin(), words.end()}), " ");
}

TEST(FabtestsWords, AreReadAsGetoptReadsThem) {
  for (const auto& [typed, meant] : std::vector<Texts>{
           {"p -b=3000 -vE=3001 host", "p -b --port=3000 -vE --port=3001 host"},
           {"p -e MSG -vcSREAD -S ALL -S L:1K -D CUDA", "p -e msg -vcsread -S all -S l:1k -D cuda"},
           {"p --data-prog=auto --thr safe --use", "p --data-progress=auto --threading safe --use-fi-more"},
           {"bin/fi_rma_bw -o READ", "bin/fi_rma_bw --fabtests-status --bidirectional -o read"},
           {"fi_rma_bw -vowritedata", "fi_rma_bw --fabtests-status -vowritedata"},
           {"fi_rma_pingpong", "fi_rma_pingpong --fabtests-status --pattern poll"},
           {"fi_rma_pingpong -o read", "fi_rma_pingpong --fabtests-status --pattern latency -o read"}}) {
    EXPECT_EQ(translated(typed), meant);
  }
  for (const char* kept : {"p -S 4K -d MLX5 -f -eA --label -b=X --csv - HOST", "p --t -I", "p -- -b=1"})
    EXPECT_EQ(translated(kept), kept);
}

struct ScriptLine {
  std::string command;
  std::string provider;
  std::string variant;  ///< of the last row; empty if the line must count as not run
};

/// The benchmarks of runfabtests.sh's standard set, each on a provider that has its endpoints.
std::vector<ScriptLine> standard_set() {
  std::vector<ScriptLine> lines;
  const auto add = [&](const std::string& command, const Words& options, const char* provider,
                       const std::string& variant) {
    for (const std::string_view each : options)
      lines.push_back({fmt::format("{} {}", command, each), provider, variant});
  };
  const Words checks{"", "-U", "-v", "-v -U"};
  add("fi_msg_pingpong", {"", "-v"}, "tcp", "pingpong msg");
  add("fi_msg_pingpong -k", {"", "-v"}, "tcp", "");
  add("fi_msg_bw", {"", "-v"}, "tcp", "window msg");
  for (const std::string op : {"write", "read", "writedata"}) {
    const std::string variant = fmt::format("{} window{}", op, op == "writedata" ? "" : " bidirectional");
    add("fi_rma_bw -e msg -o " + op, {""}, "tcp", variant + " msg");
    add("fi_rma_bw -e rdm -o " + op, {"", "-U"}, "shm", variant);
  }
  add("fi_rdm_atomic -o all -I 1000 -z int32", checks, "shm", "compare mswap latency");
  add("fi_rdm_cntr_pingpong", {""}, "shm", "pingpong");
  add("fi_rdm_pingpong", checks, "shm", "pingpong");
  add("fi_rdm_pingpong -k", checks, "shm", "");
  add("fi_rdm_tagged_pingpong", checks, "shm", "pingpong tagged");
  add("fi_rdm_tagged_bw", checks, "shm", "window tagged");
  add("fi_dgram_pingpong", {""}, "udp", "pingpong dgram");
  add("fi_dgram_pingpong", {"-k"}, "udp", "");
  add("fi_msg_bw", {""}, "shm", "");
  return lines;
}

TEST(Runfabtests, EachLineOfTheStandardSetPassesOrIsNotRunOnBothSides) {
  const bootstrap::Listener nobody("127.0.0.1", 0);
  for_each_at_once(standard_set(), [&](const ScriptLine& line) {
    const std::string command =
        fmt::format("{}{} -p {} -I 3 -w 1 -S l:4,1K -c yield", as_fabtests, line.command, line.provider);
    SCOPED_TRACE(command);
    if (line.variant.empty()) {
      Process server(command + " -s 127.0.0.1 -B 0");
      EXPECT_THAT(run(fmt::format("{} -P {} 127.0.0.1", command, nobody.address().port)), Ends(61, "has no"));
      EXPECT_THAT(server.wait(), Ends(61, "has no"));
      return;
    }
    Server server(command);
    const std::vector<Row> rows = rows_of(server.client(command + " -s 127.0.0.1"));
    ASSERT_THAT(rows, Not(IsEmpty()));
    EXPECT_EQ(rows.back().at("variant"), line.variant);
    EXPECT_EQ(server.wait().status, 0);
  });
}

TEST(Runfabtests, Status61IsOnlyForWhatAProviderLacksAndOnlyOnRequest) {
  const std::string variable = "FABMARK_FABTESTS_STATUS=1 ";
  const std::string lacking = "fabmark-pingpong --local -p shm -e msg";
  for_each_at_once<std::pair<std::string, int>>(
      {{lacking, 2},
       {lacking + " --fabtests-status", 61},
       {variable + lacking, 61},
       {variable + "fabmark-pingpong --local -p shm -c fd", 61},
       {variable + "fabmark-atomic --local -p shm -o sum -z int8 -S 1M", 61},
       {variable + "fabmark-atomic --local -p shm -o bxor -z float", 2},
       {variable + "fabmark-pingpong --local -S abc", 2}},
      [](const auto& each) { EXPECT_EQ(run(each.first).status, each.second) << each.first; });
}

TEST(Runfabtests, TheSideThatFindsALackTellsTheOther) {
  const std::string command = "fabmark-pingpong --fabtests-status -p udp -e dgram -S 2K";
  Server server(command);
  EXPECT_THAT(run(server.client(command)), Ends(61, "limit of 1472 bytes"));
  EXPECT_THAT(server.wait(), Ends(61, "limit of 1472 bytes"));
}

TEST(FabtestsOptions, ThoseWithoutAMeaningAreRefusedWithTheReason) {
  for_each_at_once<Texts>({{"pingpong -a name", "-a is not supported: each side's address vector"},
                           {"pingpong -vQ", "-Q is not supported: the event queue"},
                           {"pingpong -c waitset", "deprecates wait sets"},
                           {"pingpong -D ze", "the only device memory is cuda"},
                           {"pingpong -i 1", "needs --memory cuda"},
                           {"pingpong -M context", "the one mode that can be disabled"},
                           {"pingpong -o senddata", "use fabmark-rma"},
                           {"pingpong --use-fi-more", "needs transfers in a row"},
                           {"pingpong -r -e dgram", "a datagram without a receive is lost"},
                           {"pingpong --max-msg-size 100 -S 101", "above the limit of 100 bytes"},
                           {"bandwidth -r", "-r is for fabmark-pingpong"},
                           {"rma -D cuda", "is for fabmark-pingpong and fabmark-bandwidth"},
                           {"rma --pattern poll -c fd", "cannot wake"}},
                          [](const Texts& each) {
                            EXPECT_THAT(run(fmt::format("fabmark-{} --local", each.first)),
                                        Ends(2, each.second));
                          });
}

TEST(FabtestsOptions, OneThatOnlyTheServerHasIsNotIgnored) {
  for_each_at_once<Texts>({{"--threading safe", "--threading is safe on the server but domain on the client"},
                           {"-D cuda", "--memory is cuda on the server but host on the client"}},
                          [](const Texts& each) {
                            const Server server("fabmark-pingpong " + each.first);
                            EXPECT_THAT(run(server.client("fabmark-pingpong")), Ends(2, each.second));
                          });
}

struct StrictCase {
  std::string command;
  std::string settings;
  std::string report;  ///< a pattern for what the strict provider saw
  std::string like;
};

TEST(FabtestsOptions, ReachTheProviderAndShowInTheRow) {
  const std::string more = "[1-9][0-9]+ with FI_MORE";
  for_each_at_once<StrictCase>(
      {{"pingpong -l", "inject=4096$", " 0 with FI_MORE, [2-9] receives at once, 0 forks"},
       {"pingpong -r -K", "no_prepost=on fork=on$", " 1 receives at once, 1 forks"},
       {"pingpong -H", "inject=0 hmem=on$"},
       {"pingpong -p tcp -c fd --data-progress auto --threading safe",
        "wait=fd .* data_progress=auto threading=safe$"},
       {"pingpong -p tcp --max-msg-size 8K", "inject=[0-9]+$"},
       {"pingpong -p tcp -f 127.0.0.1/32 --max-msg-size 8K", "max_msg_size=8192$", "", "efa-direct"},
       {"bandwidth --use-fi-more -g -o tagged", "fi_more=on$", more},
       {"bandwidth --use-fi-more -p tcp -e msg --pattern stream -t counter -W 6", "fi_more=on$", more},
       {"rma --use-fi-more", "fi_more=on$", more},
       {"rma --use-fi-more -o read", "fi_more=on$", more},
       {"rma --use-fi-more -o writedata --no-rx-cq-data -p tcp -e msg", "no_rx_cq_data=on fi_more=on$",
        more}},
      [](const StrictCase& each) {
        const std::string program = each.command.substr(0, each.command.find(' '));
        const Outcome outcome =
            run(fmt::format("{}fabmark-{} --local -S 8,5K -I 40 -v -c yield --csv - {}",
                            strict("STRICT_REPORT=1 STRICT_HMEM=1 STRICT_LIKE=" + each.like), program,
                            each.command.substr(program.size())));
        ASSERT_EQ(outcome.status, 0) << each.command << "\n" << outcome;
        EXPECT_THAT(outcome.rows().at(1).at("settings"), ::testing::ContainsRegex(each.settings));
        EXPECT_THAT(outcome.err, ::testing::ContainsRegex(each.report + ".*")) << each.command;
      });
}

TEST(FabtestsOptions, AModeThatIsNotOfferedRulesOutTheProvidersThatNeedIt) {
  EXPECT_THAT(run(strict() + "fabmark-pingpong --local -M mr_local"),
              Ends(2, "unregistered memory (-M mr_local)"));
  EXPECT_THAT(run(strict("STRICT_LIKE=verbs") + "fabmark-rma --local -e msg -o writedata --no-rx-cq-data"),
              Ends(2, "CQ data without a receive (--no-rx-cq-data)"));
}

}  // namespace
}  // namespace fabmark::test
