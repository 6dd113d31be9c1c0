#include <gmock/gmock.h>

#include "cli/command_line.hpp"
#include "support/process.hpp"

namespace fabmark {
namespace {

using namespace cli;

std::string answer_to(const std::string& request) {
  CommandLine command_line({"folder/fabmark-toy", request});
  command_line.describe("Plays with 1.5 toys. It says \"hello\" to C:\\toys.", {"fabmark-toy 'a b' --fast"});
  bool fast = false;
  std::string text;
  std::vector<std::string> files;
  DataType type{};
  command_line.list("FILE...", files, "Toys");
  command_line.flag("--fast", fast, ".hidden ones too");
  command_line.section("Kinds");
  command_line.choice<DataType>("-t,--type", type, joined(Words(40, "word"), " "));
  command_line.text("--ways", "up,down", text, "Ways");
  command_line.text("--colour", "NAME|all", text, "Colour");
  command_line.suggest("all amber red");
  command_line.text("--label", "TEXT", text, "Label");
  command_line.text("--out", "FOLDER", text, "Folder");
  command_line.optional_value("--json", "FILE", "File", [](std::string_view) {});
  try {
    command_line.parse();
  } catch (const HelpRequest& help) {
    return help.text;
  }
  return "";
}

TEST(Manual, HelpFitsTheScreenAndEndsWithTheExamples) {
  const std::string help = answer_to("--help");
  EXPECT_THAT(help, ::testing::StartsWith("Usage: fabmark-toy [OPTION...] FILE...\n"));
  EXPECT_THAT(help,
              ::testing::HasSubstr("\nKinds:\n  -t, --type fp32|fp64|fp16|bf16|int32|int64|fp8|int8\n    "));
  EXPECT_THAT(help, ::testing::EndsWith("\nExamples:\n  fabmark-toy 'a b' --fast\n"));
  for (const std::string_view line : split(help, '\n')) EXPECT_LE(line.size(), 80) << line;
  EXPECT_THAT(words_of(help), ::testing::Contains("word").Times(40));
  EXPECT_EQ(answer_to("--version"), "fabmark " FABMARK_VERSION "\n");
}

TEST(Manual, ThePageShowsTextAsItIs) {
  const test::TempDir folder;
  test::write_file(folder / "page", answer_to("--print-manual-page"));
  const test::Outcome page = test::run("groff -man -ww -Tutf8 -P-cbou " + folder / "page");
  EXPECT_EQ(page.err, "");
  for (const char* text : {" Plays with 1.5 toys\n", "\"hello\" to C:\\toys.", ".hidden ones too",
                           "-t, --type fp32|fp64", "--json [FILE]", "fabmark-toy 'a b' --fast\n"}) {
    EXPECT_THAT(page.out, ::testing::HasSubstr(text));
  }
}

TEST(Manual, BashCompletesOptionsValuesAndFiles) {
  const std::string script = answer_to("--print-bash-completion") + R"(
    compopt() { echo -n "<$2>"; }
    COMP_WORDS=(fabmark-toy "$@") COMP_CWORD=$#
    _fabmark_toy fabmark-toy "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo -n "${COMPREPLY[*]}")";
  for (const auto& [typed, offered] : std::map<std::string, std::string>{
           {"--f", "--fast"},
           {"-t fp", "fp32 fp64 fp16 fp8"},
           {"--type = b", "bf16"},
           {"--ways up,d", "up,down"},
           {"--colour a", "all amber"},
           {"--label ''", ""},
           {"--out ''", "<dirnames>"},
           {"--json x", "<default>"},
           {"--json --v", "--version"},
           {"--fast x", "<default>"},
       }) {
    EXPECT_EQ(test::run(fmt::format("set -- {}\n{}", typed, script)).out, offered) << typed;
  }
}

}  // namespace
}  // namespace fabmark
