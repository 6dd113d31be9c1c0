#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// Every file that a user gives is read through this header.
namespace fabmark {
inline namespace util {

/// Reads a file as UTF-8, without byte-order marks. A file that starts with the mark of UTF-16, as those of
/// PowerShell's `>` and a spreadsheet's "Unicode text" do, is converted. Errors are UsageErrors. Only the
/// constructor's name the file: FilePlace does that for the others.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);
  explicit TextFile(std::unique_ptr<std::istream> bytes) : bytes_(std::move(bytes)) {}

  /// The whole text. A regular file of more than `most_bytes` is refused unread.
  std::string read_all(std::uint64_t most_bytes);

  /// About 64 KiB of whole lines, valid until the next call, or nothing at the end of the file.
  std::string_view next_lines(std::size_t longest_line);

  /// The mark that the file starts with, or "". Known after the first read.
  std::string_view byte_order_mark() const { return mark_; }
  bool is_utf16() const { return mark_.size() == 2; }

 private:
  /// Decodes the next block and appends it to `text_`. Returns false at the end of the file.
  bool decode_block();

  std::unique_ptr<std::istream> bytes_;
  std::uint64_t size_ = 0;  ///< 0 for a pipe
  std::uint64_t bytes_read_ = 0;
  std::string_view mark_;
  std::string undecoded_;  ///< the start of a UTF-16 character that the next block completes
  std::string text_;
  std::size_t handed_out_ = 0;  ///< how much of `text_` next_lines has returned
  bool found_nul_ = false;
};

struct Line {
  std::string_view text;  ///< with its line ending
  std::size_t number = 0;

  /// Only the last line of a file can lack its ending.
  bool ended() const { return text.ends_with('\n') || text.ends_with('\r'); }
};

/// Splits text at LF, CRLF and CR.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  /// Keeps only a block of the file in memory, so a line is valid until the next one is asked for.
  Lines(TextFile& file, std::size_t longest_line)
      : rest_(file.next_lines(longest_line)), file_(&file), longest_line_(longest_line) {}

  std::optional<Line> next();

  /// The coming lines, as far as they are in memory.
  Lines ahead() const { return Lines(rest_); }

 private:
  std::string_view rest_;
  TextFile* file_ = nullptr;
  std::size_t longest_line_ = 0;
  std::size_t number_ = 0;
};

/// Where a reader is.
struct FilePlace {
  std::string file;
  std::size_t line = 0;  ///< counted from 1; 0 means the file as a whole

  /// Runs `read`, which updates `line`. A UsageError from it gets "FILE:LINE: " in front, and a lack of
  /// memory becomes such an error.
  void name_in_errors(const std::function<void()>& read) const;
};

/// The whole text. All its errors name the file.
std::string read_text_file(const std::string& path, std::uint64_t most_bytes);

}  // namespace util
}  // namespace fabmark
