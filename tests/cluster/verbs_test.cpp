#include <gmock/gmock.h>

#include "cluster/guest.hpp"

namespace fabmark::test {
namespace {

using ::testing::SizeIs;

TEST(Verbs, PingPongIsVerified) {
  SKIP_WITHOUT_PROGRAM("qemu-system-x86_64");
  const Aftermath boot = run_in_guest(R"(
    fabmark-pingpong -s 10.9.0.1 &
    fabmark-pingpong -p verbs -S l:64,65536 -I 20 -v --csv rows.csv 10.9.0.1 && wait $!)");
  ASSERT_EQ(boot.outcome.status, 0) << boot.outcome;
  const std::vector<Row> rows = boot.rows("rows.csv");
  EXPECT_THAT(rows, SizeIs(2));
  for (const Row& row : rows) {
    EXPECT_EQ(row.at("provider"), "verbs;ofi_rxm");
    EXPECT_EQ(row.at("wrong"), "0");
  }
}

}  // namespace
}  // namespace fabmark::test
