#include <set>

#include "compute/layout/layouts.hpp"
#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace fabmark;
  using namespace compute;
  using namespace fabmark::fuzz;
  allow_refusal([&] {
    constexpr std::ptrdiff_t items = 3;
    const Layout layout = parse_layout(as_text(data, size), DataType::fp64);
    const Footprint bounds = footprint(layout, items);
    if (layout.size() > 1000) return;

    // Whatever is accepted stays inside its footprint, and names no element twice.
    std::set<std::ptrdiff_t> seen;
    for (std::ptrdiff_t item = 0; item < items; ++item) {
      for (const Layout::Block& block : list_blocks(layout)) {
        for (std::size_t i = 0; i < block.length; ++i) {
          const std::ptrdiff_t element =
              item * layout.extent() + block.offset + static_cast<std::ptrdiff_t>(i);
          require(element >= bounds.first && element < bounds.last && seen.insert(element).second);
        }
      }
    }
    require(seen.size() == items * layout.size());
  });
  return 0;
}
