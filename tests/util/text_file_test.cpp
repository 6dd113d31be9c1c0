#include "util/text_file.hpp"

#include <sstream>

#include "support/errors.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark {
namespace {

TextFile file_with(const std::string& bytes) { return TextFile(std::make_unique<std::istringstream>(bytes)); }

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const std::string low_first{static_cast<char>(unit & 0xFF), static_cast<char>(unit >> 8)};
    bytes += big_endian ? std::string(low_first.rbegin(), low_first.rend()) : low_first;
  }
  return bytes;
}

std::vector<std::string> lines_in(const std::string& bytes) {
  TextFile file = file_with(bytes);
  std::vector<std::string> all;
  for (Lines lines(file, MiB); const auto line = lines.next();) all.emplace_back(line->text);
  return all;
}

TEST(TextFile, NothingIsSplitAtTheEndOfABlock) {
  // A surrogate pair, a mark and a CRLF each straddle 64 KiB at one of these lengths, in each encoding.
  for (const std::size_t block : {32 * KiB, 64 * KiB}) {
    for (std::size_t length = block - 14; length <= block; ++length) {
      const std::string start(length, 'a');
      const std::u16string wide = u"\uFEFF" + std::u16string(length, u'a') + u"\U0001F600\uFEFF\r\nb\rc\nd";
      for (const std::string& bytes :
           {"\uFEFF" + start + "\U0001F600\uFEFF\r\nb\rc\nd", as_utf16(wide, false), as_utf16(wide, true)}) {
        const std::vector<std::string> lines{start + "\U0001F600\r\n", "b\r", "c\n", "d"};
        EXPECT_TRUE(lines_in(bytes) == lines) << length;
        EXPECT_TRUE(file_with(bytes).read_all(MiB) == joined(lines, "")) << length;
      }
    }
  }
}

TEST(TextFile, BytesOfOtherEncodingsPassUnchanged) {
  EXPECT_EQ(file_with("caf\xE9").read_all(KiB), "caf\xE9");
}

TEST(TextFile, RefusesWhatIsNoTextOrTooLarge) {
  EXPECT_FAILS(UsageError, file_with(as_utf16(u"\uFEFFa\xD83D", false)).read_all(KiB), "is cut off");
  EXPECT_FAILS(UsageError, file_with(as_utf16(u"\uFEFF\xDE00xy", true)).read_all(KiB), "not the UTF-16");
  EXPECT_FAILS(UsageError, TextFile("/dev/zero").read_all(GiB), "is not a text file");
  EXPECT_FAILS(UsageError, TextFile("/"), "cannot read '/': Is a directory");
  EXPECT_EQ(file_with(std::string(KiB, 'a')).read_all(KiB).size(), KiB);
  EXPECT_FAILS(UsageError, file_with(std::string(KiB + 1, 'a')).read_all(KiB), "the limit of 1 KiB");
  EXPECT_FAILS(UsageError, lines_in(std::string(2 * MiB, 'a')), "a line of more than 1 MiB");
}

TEST(FilePlace, ALackOfMemoryNamesTheFile) {
  EXPECT_FAILS(UsageError, FilePlace{"big.csv"}.name_in_errors([] { throw std::bad_alloc(); }),
               "big.csv: out of memory");
}

}  // namespace
}  // namespace fabmark
