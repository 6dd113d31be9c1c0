#include "util/units.hpp"

#include <random>

#include "support/errors.hpp"
#include "util/sizes.hpp"

namespace fabmark {
namespace {

using ::testing::ElementsAre;

TEST(Bytes, UnitsArePowersOf1024InAnySpelling) {
  for (const char* text : {"4096", "4096B", "4k", "4K", "4KB", "4kib", "4KiB", "4 KiB"}) {
    EXPECT_EQ(parse_bytes(text), 4096) << text;
  }
  EXPECT_EQ(parse_bytes("3G"), 3221225472);
  EXPECT_EQ(parse_bytes("2147483649"), 2147483649);
}

TEST(Bytes, AnythingElseIsRefused) {
  for (const char* text : {"", "abc", "-1", "1.5K", "4X", "K", "4KK", "0x10", "1e3"}) {
    EXPECT_FAILS(UsageError, parse_bytes(text), "is not a size");
  }
  for (const char* text : {"2T", "18014398509481985K", "99999999999999999999999"}) {
    EXPECT_FAILS(UsageError, parse_bytes(text), "above the largest size");
  }
}

TEST(Bytes, ExactFormatReadsBack) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    const std::uint64_t bytes = (random() % 1024) << (random() % 31);
    EXPECT_EQ(parse_bytes(format_bytes(bytes)), bytes);
  }
}

TEST(Bytes, RoundedFormatIsThatOfFabtests) {
  EXPECT_EQ(format_bytes_rounded(64000), "62k");
  EXPECT_EQ(format_bytes_rounded(1024000), "1000k");
  EXPECT_EQ(format_bytes_rounded(4096000), "3.9m");
}

TEST(BitRates, AreInPowersOf1000AndNeverInBytes) {
  for (const char* text : {"2500000000", "2500M", "2.5G", "2.5gbit", "2.5 Gbit/s", "2.5Gbps"}) {
    EXPECT_EQ(parse_bit_rate(text), 2'500'000'000) << text;
  }
  for (const char* text : {"", "0", "-1M", "M", "1.2.3M", "200MB", "200MB/s", "200MBps", "1Gi", "2000T"}) {
    EXPECT_FAILS(UsageError, parse_bit_rate(text), "is not a rate in bit/s");
  }
}

TEST(Numbers, AreWholeTextAndInRange) {
  EXPECT_EQ(parse_whole("010", 1, 10), 10);
  for (const char* text : {"-1", "0", "11", "5x", "1.0", ""}) {
    EXPECT_FAILS(UsageError, parse_whole(text, 1, 10), "from 1 to 10");
  }
  EXPECT_EQ(parse_seconds("0.25"), std::chrono::milliseconds(250));
  for (const char* text : {"0", "-1", "nan", "inf", "1s"}) {
    EXPECT_FAILS(UsageError, parse_seconds(text), "seconds");
  }
}

TEST(Sizes, ListsAndRanges) {
  EXPECT_THAT(parse_sizes("8,64, 1M"), ElementsAre(8, 64, MiB));
  EXPECT_THAT(parse_sizes("0:4,4,3:12"), ElementsAre(0, 1, 2, 4, 3, 6, 12));
  EXPECT_THAT(parse_sizes("l:16,1k"), ElementsAre(16, 1024));
  EXPECT_THAT(parse_sizes("r:10,20,55"), ElementsAre(10, 30, 50));
  EXPECT_THAT(parse_sizes("all"), ::testing::IsSupersetOf(std::vector<std::uint64_t>{1, 3, 1536, 8 * MiB}));
}

TEST(Sizes, MistakesAreNamed) {
  EXPECT_FAILS(UsageError, parse_sizes("64:8"), "backwards");
  EXPECT_FAILS(UsageError, parse_sizes("8,,64"), "not a size");
  EXPECT_FAILS(UsageError, parse_sizes("1:2:3"), "FIRST:LAST");
  EXPECT_FAILS(UsageError, parse_sizes("r:1,0,8"), "zero");
  EXPECT_FAILS(UsageError, parse_sizes("r:1,8"), "r:start,step,end");
  EXPECT_FAILS(UsageError, parse_sizes("r:0,1,1T"), "limit of 100000");
}

}  // namespace
}  // namespace fabmark
