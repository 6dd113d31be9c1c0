#include "results/compare/link_rows.hpp"

#include "util/text.hpp"

namespace fabmark::results {

std::vector<std::string> findings_in_words(const Facts& link, bool has_wrong_data, std::string_view cards) {
  std::vector<std::string> texts;
  if (!link.is_link()) return texts;
  const auto add = [&](std::string_view finding, std::string_view subject, std::string_view card) {
    append_item(texts.emplace_back(fmt::format("{} {}", finding, subject)), " on ", card);
  };
  // The domain is the sender's card, and then the receiver's if that has another name.
  const Words each_card = split(cards, ' ');
  const std::string ends = fmt::format("{} -> {}", link.from_host, link.to_host);
  if (link.findings.contains(LinkFinding::slow_node))
    add(slow_node_note, link.slow_node,
        link.slow_node == link.from_host ? each_card.front() : each_card.back());
  if (link.findings.contains(LinkFinding::slow_link)) add(slow_link_note, ends, cards);
  if (has_wrong_data) add(wrong_link_note, ends, cards);
  if (link.findings.contains(LinkFinding::slow_fabric)) texts.emplace_back(slow_fabric_note);
  return texts;
}

}  // namespace fabmark::results
