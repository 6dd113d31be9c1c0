#include "util/text_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <new>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace fabmark {
inline namespace util {
namespace {

constexpr std::string_view utf8_mark = "\uFEFF";
constexpr std::string_view little_endian_mark = "\xFF\xFE";
constexpr std::string_view big_endian_mark = "\xFE\xFF";

/// Converts the whole characters in `bytes`, and leaves there the start of one that is incomplete.
std::string take_utf16(std::string& bytes, std::string_view mark, bool is_last) {
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", mark == little_endian_mark ? "UTF-16LE" : "UTF-16BE");
  iconv(converter, &in, &in_left, &out, &out_left);
  const bool will_go_on = errno == EINVAL && !is_last;
  iconv_close(converter);
  if (in_left != 0 && !will_go_on)
    fail<UsageError>("is cut off, or is not the UTF-16 text that its first bytes announce");
  bytes.erase(0, bytes.size() - in_left);
  text.resize(text.size() - out_left);
  return text;
}

/// "64 KiB", "4 MiB" or "1 GiB".
std::string limit_text(std::uint64_t bytes) {
  return replaced(format_bytes(bytes), {{"k", " KiB"}, {"m", " MiB"}, {"g", " GiB"}});
}

bool is_line_ending(char c) { return c == '\n' || c == '\r'; }

}  // namespace

TextFile::TextFile(const std::filesystem::path& path)
    : bytes_(std::make_unique<std::ifstream>(path, std::ios::binary)) {
  bytes_->peek();  // opening a folder succeeds, and reading it does not
  if (bytes_->fail()) fail<UsageError>("cannot read '{}': {}", path.string(), errno_text());
  if (std::filesystem::is_regular_file(path)) size_ = std::filesystem::file_size(path);
}

bool TextFile::decode_block() {
  if (found_nul_)
    fail<UsageError>("is not a text file; archives and workbooks are not plain text, so unpack or export it");
  std::array<char, 64 * KiB> block;
  const auto count = static_cast<std::size_t>(bytes_->read(block.data(), block.size()).gcount());
  if (bytes_->bad()) fail<UsageError>("cannot be read: {}", errno_text());
  const std::string_view bytes(block.data(), count);
  for (const std::string_view mark : {utf8_mark, little_endian_mark, big_endian_mark}) {
    if (bytes_read_ == 0 && bytes.starts_with(mark)) mark_ = mark;
  }
  bytes_read_ += count;

  // A mark may begin in the last block.
  const std::size_t start = text_.size() - std::min(text_.size(), utf8_mark.size() - 1);
  text_ += is_utf16() ? std::string_view(take_utf16(undecoded_.append(bytes), mark_, count == 0)) : bytes;
  // Files that were joined with `cat` each bring their own mark.
  for (std::size_t mark = start; (mark = text_.find(utf8_mark, mark)) != std::string::npos;)
    text_.erase(mark, utf8_mark.size());
  // The lines above a NUL are still handed out, so that the error can name its line.
  const std::size_t nul = text_.find('\0', start);
  found_nul_ = nul != std::string::npos;
  if (found_nul_) text_.resize(nul);
  return count > 0;
}

std::string TextFile::read_all(std::uint64_t most_bytes) {
  do {
    if (std::max(size_, bytes_read_) > most_bytes)
      fail<UsageError>("is larger than the limit of {}", limit_text(most_bytes));
    text_.reserve(size_);
  } while (decode_block());
  return std::move(text_);
}

std::string_view TextFile::next_lines(std::size_t longest_line) {
  text_.erase(0, handed_out_);
  for (std::size_t searched = 0; decode_block(); searched = text_.size() - (text_.empty() ? 0 : 1)) {
    std::string_view fresh = std::string_view(text_).substr(std::min(searched, text_.size()));
    if (fresh.ends_with('\r')) fresh.remove_suffix(1);  // its LF may come with the next block
    if (const std::size_t end = fresh.find_last_of("\r\n"); end != std::string_view::npos) {
      handed_out_ = searched + end + 1;
      return {text_.data(), handed_out_};
    }
    if (text_.size() > longest_line) fail<UsageError>("has a line of more than {}", limit_text(longest_line));
  }
  handed_out_ = text_.size();
  return text_;
}

std::optional<Line> Lines::next() {
  if (rest_.empty() && file_ != nullptr) rest_ = file_->next_lines(longest_line_);
  if (rest_.empty()) return std::nullopt;
  const auto length = static_cast<std::size_t>(std::ranges::find_if(rest_, is_line_ending) - rest_.begin());
  const std::string_view text = rest_.substr(0, length + (rest_.substr(length).starts_with("\r\n") ? 2 : 1));
  rest_.remove_prefix(text.size());
  return Line{text, ++number_};
}

void FilePlace::name_in_errors(const std::function<void()>& read) const try {
  read();
} catch (const UsageError& error) {
  fail<UsageError>("{}{}: {}", file, line == 0 ? "" : fmt::format(":{}", line), error.what());
} catch (const std::bad_alloc&) {
  fail<UsageError>("{}: out of memory while reading it", file);
}

std::string read_text_file(const std::string& path, std::uint64_t most_bytes) {
  TextFile file(path);
  std::string text;
  FilePlace{path}.name_in_errors([&] { text = file.read_all(most_bytes); });
  return text;
}

}  // namespace util
}  // namespace fabmark
