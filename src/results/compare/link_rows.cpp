#include "results/compare/link_rows.hpp"

#include "util/text.hpp"

namespace fabmark::results {

std::vector<std::string> findings_in_words(const Facts& link, bool has_wrong_data) {
  std::vector<std::string> texts;
  if (!link.is_link()) return texts;
  const auto add = [&](std::string_view finding, std::string_view subject) {
    append_item(texts.emplace_back(fmt::format("{} {}", finding, subject)), " on ", link.slow_card);
  };
  const std::string ends = fmt::format("{} -> {}", link.from_host, link.to_host);
  if (link.findings.contains(LinkFinding::slow_node)) add(slow_node_note, link.slow_node);
  if (link.findings.contains(LinkFinding::slow_link)) add(slow_link_note, ends);
  if (link.findings.contains(LinkFinding::slow_rail))
    append_word(texts.emplace_back(slow_rail_note), link.slow_card);
  if (has_wrong_data) add(wrong_link_note, ends);
  if (link.findings.contains(LinkFinding::slow_fabric)) texts.emplace_back(slow_fabric_note);
  return texts;
}

}  // namespace fabmark::results
