#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cli/manual.hpp"

namespace fabmark::cli {
namespace {

/// Escapes text for roff, which would otherwise turn hyphens and quotes into characters that a shell rejects.
std::string roff(std::string_view text) {
  return (text.starts_with('.') ? "\\&" : "") +
         replaced(
             text,
             {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"\"", "\\(dq"}, {"^", "\\(ha"}, {"\n", " "}});
}

std::string roff_option(const Manual::Option& option) {
  const auto bold = [](std::string_view name) { return fmt::format("\\fB{}\\fR", roff(name)); };
  std::string usage = joined(option.spellings(), ", ", bold);
  // A long list of values may be broken after any of them.
  const std::string values = replaced(roff(option.placeholder), {{",", ",\\:"}, {"|", "|\\:"}});
  if (!values.empty()) usage += fmt::format(" \\fI{}\\fR", values);
  return fmt::format(".TP\n{}\n{}\n", usage, roff(option.help));
}

std::string roff_section(const Manual::Section& section) {
  return fmt::format(".SS \"{}\"\n{}", roff(section.title), joined(section.options, "", roff_option));
}

}  // namespace

std::string manual_page(const Manual& manual) {
  std::string title = manual.program;
  for (char& c : title) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  const std::string_view summary = manual.summary;
  const std::string_view first_sentence = summary.substr(0, std::min(summary.find(". "), summary.rfind('.')));
  const std::vector<Manual::Option> statuses{
      {"0", "", "Success."},
      {"1", "", "Wrong data, a regression, a slow link or a missed limit was found."},
      {"2", "", "A bad option or file, or a request that the provider does not support."},
      {"3", "", "The peer or the fabric failed."},
      {"4", "", "A comparison with --strict was inconclusive."},
      {"128+N", "", "Ended by signal N."}};
  return fmt::format(R"(.TH {title} 1 "" "fabmark {version}" "fabmark manual"
.nh
.ad l
.SH NAME
{program} \- {first_sentence}
.SH SYNOPSIS
.B {program}
{synopsis}
.SH DESCRIPTION
{summary}
.SH ARGUMENTS AND OPTIONS
{options}.SH EXIT STATUS
{statuses}.SH EXAMPLES
.EX
{examples}
.EE
.SH SEE ALSO
.BR fabmark (1),
.BR fabric (7),
and the manual in
.I share/doc/fabmark
of the folder where fabmark is installed.
)",
                     fmt::arg("title", roff(title)), fmt::arg("version", FABMARK_VERSION),
                     fmt::arg("program", roff(manual.program)),
                     fmt::arg("first_sentence", roff(first_sentence)),
                     fmt::arg("synopsis", roff(manual.synopsis)), fmt::arg("summary", roff(summary)),
                     fmt::arg("options", joined(manual.sections, "", roff_section)),
                     fmt::arg("statuses", joined(statuses, "", roff_option)),
                     fmt::arg("examples", joined(manual.examples, "\n", roff)));
}

}  // namespace fabmark::cli
