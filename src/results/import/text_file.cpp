#include "results/import/text_file.hpp"

#include <utility>

#include "util/encoding.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace fabmark::results {

std::string TextFile::next_lines() {
  std::string block(block_size, '\0');
  block.resize(static_cast<std::size_t>(file_.read(block.data(), std::ssize(block)).gcount()));
  if (!file_ && !file_.eof()) fail<UsageError>("cannot be read: {}", errno_text());
  if (std::exchange(first_block_, false)) {
    if (is_utf16(block)) utf16_mark_ = block.substr(0, 2);
    block.erase(0, block.starts_with(byte_order_mark) ? byte_order_mark.size() : utf16_mark_.size());
  }
  std::string text =
      std::exchange(rest_, {}) + (utf16_mark_.empty() ? block : from_utf16(utf16_mark_ + block));
  if (file_.eof()) return text;

  const std::size_t end = text.rfind(text.find('\n') == std::string::npos ? '\r' : '\n');
  if (end == std::string::npos) fail<UsageError>("has a line of more than {} KiB", block_size / KiB);
  rest_ = text.substr(end + 1);
  text.resize(end + 1);
  return text;
}

}  // namespace fabmark::results
