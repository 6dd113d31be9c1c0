#include "bench/info/info.hpp"

#include "cli/main.hpp"
#include "results/schema/output_file.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  using transport::EndpointType;
  return cli::run_program(argc, argv, [](cli::CommandLine& command_line) {
    bench::FabricOptions filter;
    std::optional<EndpointType> only;
    command_line.describe(
        "The first thing to run on a new machine. It lists the providers with their limits and what they can "
        "run, "
        "the cards, the limit on locked memory, what a run with another host would use, and why not the "
        "others.",
        {"fabmark-info", "fabmark-info -p tcp -e rdm"});
    command_line.text("-p,--provider", "NAME", filter.provider, "Only this provider");
    command_line.text("-f,--fabric", "NAME", filter.fabric, "Only this fabric");
    command_line.text("-d,--domain", "NAME", filter.domain, "Only this domain");
    command_line.choice<EndpointType>("-e,--endpoint", only, "Only this endpoint type");
    command_line.parse();

    const auto terminal = cli::Terminal::of_standard_output();
    std::string text = describe_providers(filter, only, terminal);
    const std::string rest =
        bench::describe_machine() + describe_choice(filter, only.value_or(EndpointType::rdm));
    for (const std::string_view line : split(trim(rest), '\n'))
      text += line.size() <= terminal.width ? printable(line) + '\n' : terminal.lines(line, "", "#     ");
    results::OutputFile("", "-").write_document(text);
    return ExitStatus::success;
  });
}
