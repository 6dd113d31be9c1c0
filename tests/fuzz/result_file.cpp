#include <array>

#include "fuzz.hpp"
#include "results/compare/comparison_document.hpp"
#include "results/html/page.hpp"
#include "results/import/read_results.hpp"

// Whatever is read is also compared and drawn, with its rows dealt out to the two sides in turn.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace fabmark;
  using namespace results;
  using namespace fabmark::fuzz;
  allow_refusal([&] {
    std::array sides{ResultSet("base"), ResultSet("new")};
    std::size_t rows = 0;
    read_results(as_text(data, size), "file", [&](const Result& row) { sides[rows++ % 2].add(row); });
    require(report_page(sides, "title", {}).find("<script") == std::string::npos);
    const Comparison comparison = compare(sides[0], sides[1], {});
    const auto on_terminal = +[](const VerdictDocument& any) { return as_terminal_text(any, {80}); };
    for (const auto format : {on_terminal, as_markdown, as_junit, as_json}) {
      require(format(document_of(comparison)).find('\x1B') == std::string::npos);
    }
  });
  return 0;
}
