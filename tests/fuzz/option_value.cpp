#include <algorithm>

#include "fuzz.hpp"
#include "util/sizes.hpp"
#include "util/units.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace fabmark;
  using namespace fabmark::fuzz;
  const std::string_view text = as_text(data, size);
  allow_refusal([&] { require(parse_whole(text, 3, 1000) - 3 <= 997); });
  allow_refusal([&] { require(parse_real(text, 0, 1) <= 1); });
  allow_refusal([&] { require(parse_seconds(text) > Duration::zero()); });
  allow_refusal([&] {
    const std::uint64_t bytes = parse_bytes(text);
    require(bytes <= TiB && parse_bytes(format_bytes(bytes)) == bytes);
  });
  allow_refusal([&] {
    const std::vector<std::uint64_t> sizes = parse_sizes(text);
    require(!sizes.empty() && sizes.size() <= max_sizes &&
            *std::max_element(sizes.begin(), sizes.end()) <= TiB);
  });
  return 0;
}
