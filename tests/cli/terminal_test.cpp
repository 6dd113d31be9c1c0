#include "cli/terminal.hpp"

#include <gmock/gmock.h>

#include "support/process.hpp"
#include "util/text.hpp"

namespace fabmark::cli {
namespace {

using ::testing::HasSubstr;

TEST(TextTable, FitsEveryWidthAndLosesOnlyOptionalColumns) {
  const std::string words = joined(Words(12, "word"), " ");
  const TextTable table{{{"verdict"},
                         {"row", false, true},
                         {"ratio", true},
                         {"pairs", true, false, true},
                         {"note", false, true}},
                        {{{"slower", words, "1.25", "17", words + " " + std::string(150, 'x')}}}};
  for (std::size_t width = 40; width < 300; ++width) {
    const std::string text = table.text({width});
    for (const std::string_view line : split(text, '\n')) ASSERT_LE(line.size(), width) << text;
    ASSERT_EQ(std::ranges::count(words_of(text), "word"), 24) << text;
    ASSERT_EQ(std::ranges::count(text, 'x'), 150) << text;
    ASSERT_THAT(text, HasSubstr("1.25"));
  }
  EXPECT_EQ(split(table.text({}), '\n').size(), 3) << "a pipe gets one line for each row";
}

TEST(Terminal, ShowsColoursUnlessNoColorIsSet) {
  const test::TempDir folder;
  test::write_file(folder / "rows.csv", "bytes,p50_us\n8,1\n");
  const auto on_terminal = [&](const std::string& variables) {
    return test::run("cd " + folder.path() + " && SHELL=/bin/sh script -qec 'stty cols 80; TERM=xterm " +
                     variables + " fabmark-compare rows.csv rows.csv' /dev/null")
        .out;
  };
  EXPECT_THAT(on_terminal("NO_COLOR="), HasSubstr("\033[33mPASS"));
  EXPECT_THAT(on_terminal("NO_COLOR=1"),
              ::testing::AllOf(HasSubstr("\nPASS"), ::testing::Not(HasSubstr("\033"))));
}

}  // namespace
}  // namespace fabmark::cli
