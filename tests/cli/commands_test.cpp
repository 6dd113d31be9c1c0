#include "cli/commands.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "cli/command_line.hpp"
#include "support/process.hpp"

namespace fabmark::test {
namespace {

using ::testing::HasSubstr;

TEST(Commands, EveryProgramIsListedOnOneLine) {
  const Outcome listed = run("fabmark");
  EXPECT_EQ(listed.status, 0);
  EXPECT_THAT(listed.out, ::testing::ContainsRegex("Two hosts.*Collectives.*Cluster checks.*Results"));
  EXPECT_THAT(listed.out, ::testing::Not(HasSubstr("\n    ")));
  for (const auto& file : std::filesystem::directory_iterator(FABMARK_BIN_DIR)) {
    const std::string name = file.path().filename();
    if (name.starts_with("fabmark-")) {
      EXPECT_THAT(listed.out, HasSubstr("\n  " + name.substr(8) + "  "));
    }
  }
  EXPECT_EQ(run("fabmark --help").out, listed.out);
  EXPECT_EQ(run("fabmark --version").out, run("fabmark-copy --version").out);
}

TEST(Commands, OneRunsFromBesideFabmarkWithItsArgumentsAndStatus) {
  const TempDir folder;
  std::filesystem::create_symlink(FABMARK_BIN_DIR "/fabmark", folder / "link");
  const Outcome outcome = run("PATH= " + folder / "link" + " copy -S 64 -I 1 --label 'a b' --csv -");
  EXPECT_EQ(outcome.rows().at(0).at("command"), "fabmark-copy -S 64 -I 1 --label 'a b' --csv -");
  EXPECT_EQ(run("fabmark copy -S x").status, 2);
  EXPECT_EQ(run("fabmark help copy").out, run("fabmark-copy --help").out);
}

TEST(Commands, AMistakeIsNamedAndATypoGetsASuggestion) {
  for (const auto& [command, message] : std::map<std::string, std::string>{
           {"fabmark pingpnog", "unknown command 'pingpnog'; did you mean 'pingpong'?"},
           {"fabmark help all_reduce", "did you mean 'allreduce'?"},
           {"fabmark band", "did you mean 'bandwidth'?"},
           {"fabmark coffee", "unknown command 'coffee' (see"},
           {"fabmark -S 8 copy", "unknown option '-S': a command comes first"},
           {"fabmark rma --size 8 host", "unknown option '--size'; did you mean '--sizes'? (see --help)\n"},
           {"fabmark rma -Z 8 host", "unknown option '-Z' (see --help)\n"},
           {"fabmark rma one two", "unexpected argument 'two'"}}) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(Commands, OneThatWasNotBuiltIsExplained) {
  std::array<std::string, 2> words{"fabmark", "toy"};
  std::array arguments{words[0].data(), words[1].data()};
  EXPECT_EXIT(_exit(cli::run_command(2, arguments.data(), {{"Toys", "toy", "Plays", false}})),
              ::testing::ExitedWithCode(2), "'toy' needs MPI");
}

TEST(Commands, CompletionGoesOnIntoTheCommandsOptions) {
  const std::string script = R"sh(
    eval "$(fabmark --print-bash-completion)"
    COMP_WORDS=(fabmark "$@") COMP_CWORD=$#
    _fabmark fabmark "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo -n "${COMPREPLY[*]}")sh";
  for (const auto& [typed, offered] : std::map<std::string, std::string>{{"co", "copy compare"},
                                                                         {"help pi", "pingpong"},
                                                                         {"copy --wi", "--wide"},
                                                                         {"rma -o r", "read"},
                                                                         {"none --", ""}}) {
    EXPECT_EQ(run(fmt::format("set -- {}\n{}", typed, script)).out, offered) << typed;
  }
}

}  // namespace
}  // namespace fabmark::test
