#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "util/descriptor.hpp"

namespace fabmark::results {

/// A file that is complete after every write, and whose earlier contents survive until the first one.
/// Failures are UsageErrors that name the option and the file.
class OutputFile {
 public:
  enum class Mode { replace, append };

  /// Fails now if the file cannot be written or its disk is full. The path "-" is standard output.
  OutputFile(std::string option, std::string path, Mode mode = Mode::replace);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Adds `text` whole or not at all. `trailer` ends the file until the next write takes its place; a pipe,
  /// which cannot take anything back, gets it from close().
  void write(std::string_view text, std::string_view trailer = {});

  /// Also removes a file that this object created and never wrote to.
  void close();

  bool same_file_as(const OutputFile& other) const;

 private:
  void require_space();
  bool write_all(std::string_view text) const;
  [[noreturn]] void fail_to_write(std::string_view reason) const;

  std::string option_;
  std::string path_;
  Descriptor file_;
  bool rewritable_ = false;
  bool created_ = false;
  bool written_ = false;
  Mode mode_;
  std::string trailer_;
};

}  // namespace fabmark::results
