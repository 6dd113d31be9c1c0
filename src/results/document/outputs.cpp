#include "results/document/outputs.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <utility>

#include "results/document/writers.hpp"
#include "results/import/file_contents.hpp"
#include "results/import/read_results.hpp"
#include "results/schema/file_io.hpp"

namespace fabmark::results {
namespace {

namespace fs = std::filesystem;

/// A verdict quotes rows, which a reader could take for results. So it is known by how the writers begin.
bool is_earlier_document(const std::string& path) {
  constexpr std::array starts{"{\"passed\": ", "### fabmark ", "<!DOCTYPE html>", "<?xml "};
  std::string start(16, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return std::ranges::any_of(starts, [&](const char* text) { return start.starts_with(text); });
}

/// Whether writing to `path` would replace results or samples. A pipe or an open descriptor is only added to.
bool would_lose_measurements(const std::string& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) && !own_descriptor(path) && !is_earlier_document(path) &&
         may_hold_measurements(path);
}

bool is_among(const std::vector<std::string>& inputs, const std::string& path) {
  std::error_code absent;
  if (path == "-" || !fs::exists(path, absent)) return false;
  const auto is_it = [&](const fs::path& file) { return same_file(path, file); };
  return std::ranges::any_of(inputs, [&](const std::string& input) {
    if (!fs::exists(input, absent)) return false;
    const InputFiles files = input_files(input);
    return std::ranges::any_of(files.results, is_it) || std::ranges::any_of(files.samples, is_it);
  });
}

bool has_optional_file(const std::string& option) { return option != "--html"; }

std::string in_format_of(const std::string& option, const VerdictDocument& document,
                         const std::string& title) {
  if (option == "--markdown") return as_markdown(document);
  if (option == "--junit") return as_junit(document);
  if (option == "--json") return as_json(document);
  return option == "--html" ? as_page(document, title)
                            : as_terminal_text(document, cli::Terminal::of_standard_output());
}

}  // namespace

DocumentFile::DocumentFile(const std::string& option, const std::string& path,
                           const std::vector<std::string>& inputs)
    : OutputFile(option, path), option_(option), path_(path) {
  if (is_among(inputs, path))
    fail<UsageError>("{}: '{}' is also an input, and would be overwritten", option, path);
  require_no_loss();
}

void DocumentFile::require_no_loss() const {
  if (!would_lose_measurements(path_)) return;
  fail<UsageError>(
      "{}: '{}' holds results, or may, and would be overwritten; name another file, or remove it first",
      option_, path_);
}

void DocumentFile::finish() {
  // The commands that ran since the file was opened may have written their results there.
  require_no_loss();
  OutputFile::finish();
}

void add_options(cli::CommandLine& command_line, DocumentOptions& options) {
  const auto file_of = [&options](const char* option) {
    return [&options, option](std::string_view given) {
      const bool prints =
          (given.empty() && has_optional_file(option)) || is_standard_output(std::string(given));
      options.files[option] = prints ? "-" : given;
    };
  };
  command_line.section("Output (without FILE, to standard output in place of the table)");
  command_line.optional_value("--markdown", "FILE", "Write Markdown for a pull request",
                              file_of("--markdown"));
  command_line.optional_value("--junit", "FILE", "Write JUnit XML", file_of("--junit"));
  command_line.optional_value("--json", "FILE", "Write JSON", file_of("--json"));
  command_line.section("Page");
  command_line.value("--html", "FILE", "Write the verdicts and their charts as one page", file_of("--html"));
  command_line.text("--title", "TEXT", options.title, "The page's heading");
}

void recover_first_argument(const cli::CommandLine& command_line, DocumentOptions& options,
                            std::vector<std::string>& positional) {
  for (auto& [option, path] : options.files) {
    std::vector<std::string> words{option, path};
    words.insert(words.end(), positional.begin(), positional.end());
    if (!has_optional_file(option) || std::ranges::search(command_line.arguments(), words).empty()) continue;
    positional.insert(positional.begin(), std::exchange(path, "-"));
    return;
  }
}

void recover_inputs(DocumentOptions& options, std::vector<std::string>& inputs) {
  for (auto& [option, path] : options.files) {
    if (!has_optional_file(option) || path == "-") continue;
    const bool is_limits = lower_case(path).ends_with(".toml");
    if (is_limits || fs::is_directory(path) || would_lose_measurements(path))
      inputs.insert(is_limits ? inputs.begin() : inputs.end(), std::exchange(path, "-"));
  }
}

VerdictWriter::VerdictWriter(DocumentOptions options, const std::vector<std::string>& inputs)
    : options_(std::move(options)) {
  const auto prints = std::ranges::count_if(options_.files, [](auto& file) { return file.second == "-"; });
  if (prints > 1) {
    fail<UsageError>(
        "only one of --markdown, --junit, --json and --html can write to standard output; give the others a "
        "file");
  }
  for (const auto& [option, path] : options_.files) {
    for (const auto& [other, file] : files_) {
      if (same_file(options_.files.at(other), path))
        fail<UsageError>("{} and {} name the same file", other, option);
    }
    files_.try_emplace(option, option, path, inputs);
  }
  if (prints == 0) files_.try_emplace("", "", "-", inputs);
}

void VerdictWriter::write(const VerdictDocument& document) {
  // Backwards, so that the terminal's text is last: a reader that closes the pipe then costs no file.
  std::for_each(files_.rbegin(), files_.rend(),
                [&](auto& file) { file.second.write(in_format_of(file.first, document, options_.title)); });
}

}  // namespace fabmark::results
