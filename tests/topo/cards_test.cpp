#include "topo/cards.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "bootstrap/candidates.hpp"
#include "support/files.hpp"
#include "util/text.hpp"

namespace fabmark::test {
namespace {

/// Makes hwloc see two sockets of eight cores, with half of the cards on each. Odd cards are known only by
/// their PCI address.
class TwoSockets {
 public:
  explicit TwoSockets(int count) {
    const auto sets = [](unsigned cores, unsigned nodes) {
      return fmt::format(
          R"(cpuset="{0:#x}" complete_cpuset="{0:#x}" nodeset="{1:#x}" complete_nodeset="{1:#x}")", cores,
          nodes);
    };
    std::string xml = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>)"
                                  "\n"
                                  R"(<topology version="2.0"><object type="Machine" os_index="0" {}>)",
                                  sets(0xffff, 3));
    for (int socket = 0; socket < 2; ++socket) {
      xml += fmt::format(
          R"(<object type="Package" os_index="{0}" {1}><object type="NUMANode" os_index="{0}" {1}/>)", socket,
          sets(0xffU << 8 * socket, 1U << socket));
      for (int core = 8 * socket; core < 8 * socket + 8; ++core) {
        xml += fmt::format(R"(<object type="PU" os_index="{}" {}/>)", core, sets(1U << core, 1U << socket));
      }
      for (int card = socket * count / 2; card < (socket + 1) * count / 2; ++card) {
        const topo::CardLocation& added = cards.emplace_back(
            topo::CardLocation{fmt::format("card{}", card), fmt::format("0000:{:02x}:00.0", card + 1)});
        xml += fmt::format(
            R"(<object type="PCIDev" pci_busid="{}" pci_type="0207 [15b3:1021] [15b3:0000] 00"><object type="OSDev" name="{}" osdev_type="3"/></object>)",
            added.pci_address, card % 2 == 0 ? added.name : "other");
        if (card % 2 == 0) cards.back().pci_address.clear();
      }
      xml += "</object>";
    }
    write_file(folder_ / "machine.xml", xml + "</object></topology>\n");
    setenv("HWLOC_XMLFILE", (folder_ / "machine.xml").c_str(), 1);
  }
  ~TwoSockets() { unsetenv("HWLOC_XMLFILE"); }

  std::vector<std::string> nearest_to(int first_core, int cores) const {
    cpu_set_t bound{};
    for (int core = first_core; core < first_core + cores; ++core) CPU_SET(core, &bound);
    return nearest_cards(cards, bound);
  }

  std::vector<topo::CardLocation> cards;

 private:
  TempDir folder_;
};

TEST(Cards, ARankIsNearestToThoseOfItsSocketAndAnUnboundOneToAll) {
  const TwoSockets machine(4);
  EXPECT_THAT(machine.nearest_to(3, 1), ::testing::ElementsAre("card0", "card1"));
  EXPECT_THAT(machine.nearest_to(8, 8), ::testing::ElementsAre("card2", "card3"));
  EXPECT_THAT(machine.nearest_to(0, 16), ::testing::SizeIs(4));
}

TEST(Cards, RanksShareTheirSocketsCardsOutEvenlyInAnyPlacement) {
  for (const int count : {4, 8}) {
    const TwoSockets machine(count);
    for (const bool by_socket : {false, true}) {
      // Two hosts take the ranks in turn, and each places its 16 by core or by socket.
      std::vector<std::vector<std::string>> nearest;
      std::vector<std::string> names;
      std::vector<std::uint64_t> hosts;
      for (int rank = 0; rank < 32; ++rank) {
        const int local = rank / 2;
        nearest.push_back(machine.nearest_to(by_socket ? local % 2 * 8 + local / 2 : local, 1));
        names.push_back(joined(nearest.back(), " "));
        hosts.push_back(rank % 2);
      }
      std::map<std::pair<std::uint64_t, std::string>, int> users;
      for (int rank = 0; rank < 32; ++rank) {
        ++users[{hosts[rank],
                 nearest[rank][bootstrap::turn_among_equals(names, hosts, rank) % nearest[rank].size()]}];
      }
      EXPECT_EQ(std::ssize(users), 2 * count);
      EXPECT_THAT(users, ::testing::Each(::testing::Pair(::testing::_, 16 / count)));
    }
  }
}

}  // namespace
}  // namespace fabmark::test
