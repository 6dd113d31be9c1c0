#include "results/accept/flaw.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace fabmark::results {
namespace {

/// `text` starts with the name of a provider or a card, as does each item of Facts::passed_over.
bool names_rdma(std::string_view text) {
  constexpr std::array others{"shm", "sm2", "net", "tcp", "udp", "sockets"};
  return std::ranges::count(others, text.substr(0, text.find_first_of(";: "))) == 0;
}

}  // namespace

std::map<Flaw, std::string> flaws_of(const Result& row) {
  std::map<Flaw, std::string> flaws;
  if (row.nodes == 1U && (row.is_link() || row.benchmark == "traffic"))
    flaws[Flaw::one_node] = "all ranks were on one node, so no link was tested";

  const Words passed_over = remarks_in(row.passed_over);
  const bool rdma_failed =
      row.has(Caveat::fallback) && (passed_over.empty() || std::ranges::any_of(passed_over, names_rdma));
  if (rdma_failed && !names_rdma(row.provider))
    flaws[Flaw::fallback] = "RDMA failed, and the run fell back to " + row.provider;

  const auto is_own_rail = [&](std::string_view item) { return item.starts_with(row.provider + " on "); };
  if (row.is_link() && names_rdma(row.provider) && std::ranges::any_of(passed_over, is_own_rail))
    flaws[Flaw::failed_rail] = "a rail failed, and was not tested";
  return flaws;
}

}  // namespace fabmark::results
