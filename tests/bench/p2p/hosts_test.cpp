// Two hosts made of network namespaces, over a link of known speed.
#include "bench/p2p/harness.hpp"

namespace fabmark::test {
namespace {

/// `setup` runs first, where the namespaces host1 and host2 are visible.
Outcome over_link(const std::string& rate, const std::string& program, const std::string& options,
                  const std::string& setup = "") {
  return run(fmt::format("SETUP='{}' {}/scripts/shaped-link {} {} '{} {} --csv - 10.77.0.1'", setup,
                         FABMARK_SOURCE_DIR, rate, program, program, options));
}

std::string dropping(const std::string& packets) {
  return fmt::format(
      "ip netns exec host1 nft \"add table inet t; add chain inet t c {{ type filter hook input "
      "priority 0; }}; add rule inet t c {} drop\"",
      packets);
}

#define SKIP_WITHOUT_FIREWALL() \
  SKIP_WITHOUT_NAMESPACES();    \
  if (run("unshare --net nft add table inet t").status != 0) GTEST_SKIP() << "needs nftables"

// An upper bound, which no slow machine can break.
TEST(ShapedLink, NoOneWayFigureBeatsTheWire) {
  SKIP_WITHOUT_NAMESPACES();
  constexpr double wire_bytes_per_us = 12.5;
  constexpr double burst_bytes = 32768;
  for (const auto& [program, options] : {std::pair{"fabmark-bandwidth", "--pattern stream"},
                                         {"fabmark-bandwidth", "-p tcp -v"},
                                         {"fabmark-rma", "-p tcp"},
                                         {"fabmark-rma", "-p tcp -e msg -o writedata"}}) {
    const Outcome outcome = over_link("100mbit", program, fmt::format("{} -S 4K -I 100 -c yield", options));
    ASSERT_THAT(outcome, Ends(0, "from 10.77.0.2 to 10.77.0.1"));
    const Row row = outcome.rows().at(0);
    EXPECT_EQ(row.at("addresses"), "10.77.0.2 10.77.0.1");
    EXPECT_LE(row.number("total_bytes"), wire_bytes_per_us * row.number("elapsed_us") + burst_bytes)
        << options;
  }
}

TEST(ShapedLink, ASlowMessageIsNoTimeout) {
  SKIP_WITHOUT_NAMESPACES();
  const Outcome outcome =
      over_link("4mbit", "fabmark-bandwidth", "-S 800K -W 1 -I 1 -w 0 --timeout 1.2 -c sread");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_GT(outcome.rows().at(0).number("elapsed_us"), 1.2e6);
}

TEST(ShapedLink, ACutEndsTheRunAndKeepsItsRows) {
  SKIP_WITHOUT_FIREWALL();
  const Outcome outcome =
      over_link("1gbit", "fabmark-pingpong", "-S r:64,1,9999 -I 20 -w 0 --timeout 2 -c sread",
                dropping("quota over 100 kbytes"));
  // Either side may be the first to say so.
  EXPECT_THAT(outcome, AllOf(Ends(3, ") was silent for 2 s during"), Ends(3, "firewall")));
  EXPECT_THAT(outcome.rows(), Not(IsEmpty()));
}

TEST(ShapedLink, LostDatagramsAreCounted) {
  SKIP_WITHOUT_FIREWALL();
  const std::string every_hundredth = dropping("meta l4proto udp udp length gt 500 numgen inc mod 100 0");
  const std::string probes_too = dropping("meta l4proto udp numgen inc mod 37 0");
  const Row counted =
      over_link("1gbit", "fabmark-bandwidth", "-e dgram -W 8 -S 1K -I 1000 -v", every_hundredth).rows().at(0);
  EXPECT_EQ(counted.at("lost"), "10");
  EXPECT_EQ(counted.at("total_bytes"), std::to_string(990 * 1024));
  EXPECT_EQ(counted.at("wrong"), "0");
  const Row turns = over_link("1gbit", "fabmark-pingpong", "-e dgram -S 64 -I 500", probes_too).rows().at(0);
  EXPECT_GT(turns.number("lost"), 0);
  EXPECT_EQ(turns.number("transfers"), 2 * (500 - turns.number("lost")));
}

TEST(ShapedLink, AClientCannotOpenOtherNetworksOnAServerThatKeepsToOne) {
  SKIP_WITHOUT_NAMESPACES();
  const Outcome outcome = run(FABMARK_SOURCE_DIR
                              "/scripts/shaped-link 1gbit 'timeout 2 fabmark-server --no-token -s 10.77.0.1' "
                              "'fabmark-bandwidth -d all 10.77.0.1'");
  EXPECT_THAT(outcome.err, HasSubstr("the server's -s keeps it to one network"));
}

TEST(SmallShm, IsPassedOverOrNamed) {
  SKIP_WITHOUT_NAMESPACES();
  const std::string command =
      "unshare --mount sh -c 'mount -t tmpfs -o size=1m tmpfs /dev/shm && exec \"$@\"' - "
      "fabmark-pingpong --local -S 8 -I 5";
  EXPECT_NE(rows_of(command).at(0).at("provider"), "shm");
  EXPECT_THAT(run(command + " -p shm"), Ends(2, "/dev/shm"));
}

TEST(SmallShm, AProviderThatFailsToOpenGivesWayToTheNext) {
  SKIP_WITHOUT_NAMESPACES();
  const Outcome outcome =
      run("unshare --mount sh -c 'mount -t tmpfs -o ro tmpfs /dev/shm && "
          "exec fabmark-pingpong --local -S 8 -I 5 --csv -'");
  ASSERT_THAT(outcome, Ends(0, "shm does not work between the two sides"));
  EXPECT_NE(outcome.rows().at(0).at("provider"), "shm");
}

TEST(ShapedLink, DuplicatesDoNotHideLosses) {
  SKIP_WITHOUT_FIREWALL();
  const std::string duplicating =
      "ip netns exec host2 nft \"add table netdev d; add chain netdev d e { type filter hook egress device "
      "fab0 priority 0; }; "
      "add rule netdev d e meta l4proto udp meta length gt 900 meta mark 0 numgen inc mod 10 0 meta mark set "
      "1 dup to fab0\"";
  // Of each 110 packets, one that has no duplicate is dropped.
  const Outcome outcome =
      over_link("1gbit", "fabmark-bandwidth", "-e dgram -W 8 -S 1K -I 1000 -w 0 -v",
                duplicating + "; " + dropping("meta l4proto udp udp length gt 900 numgen inc mod 110 5"));
  const Row row = outcome.rows().at(0);
  EXPECT_EQ(row.at("lost"), "10") << outcome;
  EXPECT_EQ(row.at("transfers"), "990");
  EXPECT_THAT(row.at("note"), HasSubstr("100 duplicates"));
  EXPECT_EQ(row.at("wrong"), "0");
}

TEST(ShapedLink, LosingEveryDatagramIsAFailure) {
  SKIP_WITHOUT_FIREWALL();
  const Outcome outcome =
      over_link("1gbit", "fabmark-bandwidth", "-e dgram -S 64,1K -I 100", dropping("udp length gt 900"));
  EXPECT_THAT(outcome, Ends(3, "no datagram of 1024 bytes was delivered"));
  EXPECT_EQ(outcome.rows().at(1).at("lost"), "100");
}

TEST(ShapedLink, AddressTranslationIsNamedAndConnectedEndpointsCrossIt) {
  SKIP_WITHOUT_FIREWALL();
  const std::string translating =
      "ip -n host2 addr add 172.17.0.2/16 dev fab0; ip -n host2 route replace 10.77.0.0/24 dev fab0 src "
      "172.17.0.2; "
      "ip netns exec host2 nft \"add table ip t; add chain ip t c { type nat hook postrouting priority 100; "
      "}; "
      "add rule ip t c ip saddr 172.17.0.2 snat to 10.77.0.2\"";
  EXPECT_THAT(over_link("1gbit", "fabmark-pingpong", "-S 8 -I 5", translating),
              Ends(3, "address translation (NAT), use -e msg"));
  EXPECT_EQ(over_link("1gbit", "fabmark-pingpong", "-S 8 -I 5 -e msg", translating).status, 0);
}

}  // namespace
}  // namespace fabmark::test
