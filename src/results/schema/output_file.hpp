#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "results/schema/staged_file.hpp"
#include "results/schema/stream_writer.hpp"
#include "util/units.hpp"

namespace fabmark::results {

/// The one way in which every program writes its output. A regular file is only ever replaced by a complete
/// new one. Anything else, such as "-" for standard output, /dev/fd/3 or a named pipe, is written as a
/// stream. Failures are UsageErrors that name the option and the file.
class OutputFile {
 public:
  /// How much of a stream's text may wait in memory for a slow reader before write() fails.
  static constexpr std::uint64_t most_waiting_bytes = 64 * MiB;

  /// Changes nothing, but fails now if the file cannot be written or its disk is full.
  OutputFile(std::string option, std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// For rows: adds `text` whole or not at all, and never waits for a reader. The file is complete
  /// afterwards, so the first call replaces the old one. `trailer` ends the file until the next write; a
  /// stream gets it at the end.
  void write(std::string_view text, std::string_view trailer = {});

  /// For a document: the old file stays until finish(). Both wait for a stream's reader.
  void write_part(std::string_view text);
  void finish();

  void write_document(std::string_view text) {
    write_part(text);
    finish();
  }

  /// For a process that ends without destructors: ends a stream, whose reader gets a second to catch up.
  void close();

  /// Likewise, removes the parts of an unfinished document. Any thread may call it.
  void discard() const;

  /// Runs `action`, and turns a std::system_error into this file's UsageError.
  void naming_errors(const std::function<void()>& action) const;

 private:
  [[noreturn]] void fail_to_write(std::string_view reason) const;

  std::string option_;
  std::string path_;
  std::optional<StagedFile> file_;
  std::optional<StreamWriter> stream_;
  std::string stream_trailer_;
};

}  // namespace fabmark::results
