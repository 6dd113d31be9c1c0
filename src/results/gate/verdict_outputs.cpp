#include "results/gate/verdict_outputs.hpp"

#include <algorithm>
#include <filesystem>

#include "results/import/read_results.hpp"
#include "results/schema/file_io.hpp"

namespace fabmark::results {
namespace {

struct FormatOption {
  const char* name;
  const char* help;
};

constexpr std::array<FormatOption, 3> format_options{{
    {"--markdown", "Write Markdown for a pull request"},
    {"--junit", "Write JUnit XML"},
    {"--json", "Write JSON"},
}};

}  // namespace

void add_options(cli::CommandLine& command_line, VerdictPaths& paths) {
  command_line.section("Output (without FILE, to standard output in place of the table)");
  for (std::size_t i = 0; i < paths.size(); ++i) {
    command_line.optional_value(
        format_options[i].name, "FILE", format_options[i].help, [&paths, i](std::string_view given) {
          paths[i] = given.empty() || is_standard_output(std::string(given)) ? "-" : given;
        });
  }
}

void recover_first_argument(const cli::CommandLine& command_line, VerdictPaths& paths,
                            std::vector<std::string>& positional) {
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!paths[i]) continue;
    std::vector<std::string> words{format_options[i].name, *paths[i]};
    words.insert(words.end(), positional.begin(), positional.end());
    if (std::ranges::search(command_line.arguments(), words).empty()) continue;
    positional.insert(positional.begin(), words[1]);
    paths[i].emplace("-");
    return;
  }
}

bool holds_results(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return std::filesystem::is_directory(path);
  if (input_files(path).results.empty()) return true;  // it holds samples
  struct FirstRow {};
  try {
    read_result_file(path, [](const Result&) { throw FirstRow(); });
  } catch (const FirstRow&) {
    return true;
  } catch (const UsageError&) {
    // Any other file may be replaced.
  }
  return false;
}

void recover_inputs(VerdictPaths& paths, std::vector<std::string>& inputs) {
  for (std::optional<std::string>& path : paths) {
    if (!path || path == "-" || !holds_results(*path)) continue;
    inputs.insert(inputs.begin(), *path);
    path.emplace("-");
  }
}

VerdictOutputs::VerdictOutputs(const VerdictPaths& paths, const std::vector<std::string>& inputs) {
  if (std::count(paths.begin(), paths.end(), "-") > 1) {
    fail<UsageError>(
        "only one of --markdown, --junit and --json can write to standard output; give the others a file");
  }
  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (!paths[i]) continue;
    const char* option = format_options[i].name;
    require_not_an_input(option, *paths[i], inputs);
    files_[i].emplace(option, *paths[i]);
    prints_ = prints_ && paths[i] != "-";
    for (std::size_t j = 0; j < i; ++j) {
      if (files_[j] && same_file(*paths[j], *paths[i]))
        fail<UsageError>("{} and {} name the same file", format_options[j].name, option);
    }
  }
}

void VerdictOutputs::write(const std::function<std::string(VerdictFormat)>& text_in) {
  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (files_[i]) files_[i]->write_document(text_in(static_cast<VerdictFormat>(i)));
  }
  if (prints_) OutputFile("", "-").write_document(text_in(VerdictFormat::terminal));
}

void require_not_an_input(const std::string& option, const std::string& output,
                          const std::vector<std::string>& inputs) {
  std::error_code absent;
  if (output == "-" || !std::filesystem::exists(output, absent)) return;
  for (const std::string& input : inputs) {
    if (!std::filesystem::exists(input, absent)) continue;
    InputFiles files = input_files(input);
    files.results.insert(files.results.end(), files.samples.begin(), files.samples.end());
    for (const std::filesystem::path& file : files.results) {
      if (same_file(output, file))
        fail<UsageError>("{}: '{}' is also an input, and would be overwritten", option, output);
    }
  }
}

}  // namespace fabmark::results
