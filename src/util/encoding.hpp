#pragma once

#include <string>
#include <string_view>

namespace fabmark {
inline namespace util {

/// A file's contents as UTF-8, if they start with the byte order mark of UTF-16, which PowerShell's `>` and
/// a spreadsheet's "Unicode text" write.
std::string from_utf16(std::string_view text);

inline bool is_utf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

}  // namespace util
}  // namespace fabmark
