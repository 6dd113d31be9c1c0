#include "util/encoding.hpp"

#include <iconv.h>

#include "util/error.hpp"

namespace fabmark {
inline namespace util {

std::string from_utf16(std::string_view text) {
  std::string converted(text.size() * 2, '\0');
  char* in = const_cast<char*>(text.data());
  char* out = converted.data();
  std::size_t in_left = text.size();
  std::size_t out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) fail<UsageError>("is cut off, or is not the UTF-16 text that its first bytes announce");
  converted.resize(converted.size() - out_left);
  return converted;
}

}  // namespace util
}  // namespace fabmark
