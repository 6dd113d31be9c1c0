// What particular cards' providers demand, as the strict provider imitates it.
#include "bench/p2p/harness.hpp"
#include "strict/strict.hpp"

namespace fabmark::test {
namespace {

/// A client against a server, both under the strict provider.
Outcome run_like(const std::string& provider, const std::string& program, const std::string& options,
                 const std::string& variables = "") {
  const std::string command = strict(fmt::format("STRICT_LIKE={} {}", provider, variables)) + program;
  const Server server(command);
  return run(server.client(fmt::format("{} -S 8,1K -I 40 -v -c yield --csv - {}", command, options)));
}

Row verified_row(const Outcome& outcome) {
  EXPECT_EQ(outcome.status, 0) << outcome;
  return outcome.rows().at(1);
}

TEST(LikeVerbs, DatagramsHaveTheirPrefixOnReceivesOnly) {
  EXPECT_EQ(verified_row(run_like("verbs", "fabmark-pingpong", "-e dgram")).at("transfers"), "80");
}

TEST(LikeVerbs, ConfirmedWritesStayOnTheCardAndSayWhatConfirmsThem) {
  const Row row = verified_row(run_like("verbs", "fabmark-rma", "-e msg --pattern latency -W 1"));
  EXPECT_EQ(row.at("provider"), "verbs");
  EXPECT_THAT(row.at("settings"), HasSubstr("delivery=acknowledged"));
}

TEST(LikeCxi, WritesWithDataNeedTheirVariable) {
  const std::string options = "-e msg -o writedata";
  EXPECT_THAT(run_like("cxi", "fabmark-rma", options), Ends(2, "set FI_CXI_ENABLE_WRITEDATA=1"));
  EXPECT_EQ(verified_row(run_like("cxi", "fabmark-rma", options, "FI_CXI_ENABLE_WRITEDATA=1")).at("provider"),
            "cxi");
}

TEST(LikeUcx, LongAddressesAndRawKeysWork) {
  for (const char* operation : {"write", "read"}) {
    EXPECT_EQ(
        verified_row(run_like("ucx", "fabmark-rma", fmt::format("-p tcp -o {}", operation))).at("wrong"),
        "0");
  }
}

TEST(LikeEfaDirect, ANamedFabricNeedsNoOrderUnlessBothSidesSend) {
  const std::string program = "fabmark-bandwidth -p tcp -f 127.0.0.1/32";
  EXPECT_EQ(verified_row(run_like("efa-direct", program, "")).at("wrong"), "0");
  EXPECT_THAT(run_like("efa-direct", program, "--bidirectional"), Ends(2, "has no ordered messages"));
}

TEST(LikeOpx, AnUnsupportedCallGivesWayToTheNextProviderAndTheRowSaysSo) {
  const Row row = verified_row(run_like("opx", "fabmark-pingpong", ""));
  EXPECT_NE(row.at("provider"), "shm");
  EXPECT_THAT(row.at("note"), AllOf(HasSubstr("passed over shm"), HasSubstr("does not support fi_domain")));
  EXPECT_THAT(run_like("opx", "fabmark-pingpong", "-p shm"), Ends(2, "does not support fi_domain"));
}

TEST(LikePsm3, OverSocketsItIsNoCard) {
  const std::string listing = run(strict("STRICT_LIKE=psm3") + "fabmark-info -e msg").out;
  ASSERT_THAT(listing, HasSubstr("\npsm3 "));
  // libfabric 1 has net, which then comes before it, as the kernel's faster provider.
  EXPECT_TRUE(listing.find("\nnet ") < listing.find("\npsm3 ") || listing.find("\nnet ") == std::string::npos)
      << listing;
}

}  // namespace
}  // namespace fabmark::test
