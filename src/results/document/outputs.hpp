#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "results/document/document.hpp"
#include "results/schema/output_file.hpp"

// Where verdicts, reports and limits files go: the options that name their files, and the files themselves.
namespace fabmark::results {

/// An output that is not results: a report, a verdict, a limits file, a tuning table or an application's
/// labels. It never replaces an input, nor any file that may hold results or samples, as a glob after a
/// forgotten name would ask.
class DocumentFile : private OutputFile {
 public:
  /// Changes nothing, but throws a UsageError now if `path` cannot be written or must not be replaced. "-" is
  /// standard output. `inputs` are the files and folders that the program reads, a limits file too.
  DocumentFile(const std::string& option, const std::string& path,
               const std::vector<std::string>& inputs = {});

  using OutputFile::discard;
  using OutputFile::write_part;
  void finish();

  void write(std::string_view text) {
    write_part(text);
    finish();
  }

 private:
  void require_no_loss() const;

  std::string option_;
  std::string path_;
};

struct DocumentOptions {
  std::map<std::string, std::string> files;  ///< by option, such as "--json"; "-" is standard output
  std::string title;                         ///< of the page; set its default before parsing
};

/// --markdown, --junit, --json, --html and --title, in a section of their own.
void add_options(cli::CommandLine& command_line, DocumentOptions& options);

// The FILE of --markdown, --junit and --json may be left out, so in `--json INPUT...` the parser takes the
// first input for it. Call one of these after parsing: they give it back, and the format goes to standard
// output.

/// For a program that found one positional argument too few.
void recover_first_argument(const cli::CommandLine& command_line, DocumentOptions& options,
                            std::vector<std::string>& positional);

/// For a program with any number of `inputs`. A folder or a file of results goes to their end, and a limits
/// file (*.toml) to their front.
void recover_inputs(DocumentOptions& options, std::vector<std::string>& inputs);

/// Writes a document in all the formats that the options ask for.
class VerdictWriter {
 public:
  /// Opens the files, so that a bad one is found before any work is done. `inputs` are as for DocumentFile.
  VerdictWriter(DocumentOptions options, const std::vector<std::string>& inputs);

  /// Also prints the terminal's text, unless another format goes to standard output.
  void write(const VerdictDocument& document);

 private:
  DocumentOptions options_;
  std::map<std::string, DocumentFile> files_;  ///< by option; "" is the terminal's text
};

}  // namespace fabmark::results
