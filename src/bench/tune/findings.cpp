#include "bench/tune/findings.hpp"

#include <cmath>

namespace fabmark::bench {

std::vector<SizeClass> size_classes(std::vector<Size> sizes) {
  std::ranges::sort(sizes, {}, &Size::bytes);
  std::vector<SizeClass> classes;
  for (const Size size : sizes) {
    coll::SizeRange range{size.bytes / 2, size.bytes == 0 ? coll::SizeRange::unlimited : 2 * size.bytes};
    if (!classes.empty()) {
      const std::uint64_t before = classes.back().size.bytes;
      const double middle = std::sqrt(static_cast<double>(before) * static_cast<double>(size.bytes));
      range.from = classes.back().range.below = std::max(static_cast<std::uint64_t>(middle), before + 1);
    }
    classes.push_back({size, range});
  }
  return classes;
}

}  // namespace fabmark::bench
