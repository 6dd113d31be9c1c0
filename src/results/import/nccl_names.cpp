#include "results/import/nccl_names.hpp"

#include <array>
#include <set>
#include <utility>

#include "results/import/cells.hpp"
#include "results/import/rates.hpp"
#include "util/text.hpp"

namespace fabmark::results {

void NcclRanks::add(std::string_view group, std::string_view host, double count) {
  if (group_sizes_.empty()) first_group_ = group;
  group_sizes_[std::string(group)] += count;
  if (hosts_.size() < 1000 && hosts_.emplace(host).second) append_word(host_list_, host);
}

void NcclRanks::describe(Result& row) const {
  if (group_sizes_.empty()) return;
  row.hosts = host_list_;
  row.groups = group_sizes_.size() > 1 ? Result::Whole(group_sizes_.size()) : std::nullopt;
  store_cell(row, *find_column("ranks"), "ranks", group_sizes_.at(first_group_));
}

void check_nccl_rate(Result& row) {
  // The size of an alltoallv is not what its bandwidth counts.
  if (!row.bytes || !row.mean_us || !row.mb_per_s || row.algorithm.starts_with("alltoallv")) return;
  // Older versions print a time of 100 us or more with one decimal, and of 10,000 or more with none.
  const double last_digit_us = *row.mean_us < 100 ? 0.01 : *row.mean_us * 1e-3;
  RateRange expected = size_over_time(static_cast<double>(*row.bytes), *row.mean_us, last_digit_us);
  // hypercube, and older versions of other collectives, do not count the block that a rank keeps.
  const bool counts_all = row.algorithm.starts_with("all_reduce");
  if (!counts_all && row.ranks != 0U) expected.low *= 1 - 1 / static_cast<double>(row.ranks.value_or(2));
  check_rate(row, expected, 10);
}

std::string nccl_variant(std::string_view operation, std::string_view root) {
  std::string variant(operation == "none" ? "" : operation);
  if (!root.empty() && root != "-1") append_word(variant, "root " + std::string(root));
  return variant;
}

Result nccl_failed_check(Result common) {
  common.benchmark = "nccl-tests";
  common.variant = "out-of-bounds check";
  common.wrong = 1;
  return common;
}

std::string nccl_program_in_command(std::string_view line) {
  if (!text_after(line, "_perf")) return "";
  std::string programs;
  for (const std::string_view word : words_of(line)) {
    if (word.ends_with("_perf") || word.ends_with("_perf_mpi"))
      append_item(programs, "+", word.substr(word.rfind('/') + 1));
  }
  return nccl_program_in_name(programs);
}

std::string nccl_program_in_name(std::string_view name) {
  // A spelling comes before the shorter ones that it contains.
  static constexpr auto spellings =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"reducescatter", "reduce_scatter"},
                                                                    {"allreducebias", "all_reduce_bias"},
                                                                    {"allreduce", "all_reduce"},
                                                                    {"allgather", "all_gather"},
                                                                    {"alltoallv", "alltoallv"},
                                                                    {"alltoall", "alltoall"},
                                                                    {"all2all", "alltoall"},
                                                                    {"broadcast", "broadcast"},
                                                                    {"bcast", "broadcast"},
                                                                    {"sendrecv", "sendrecv"},
                                                                    {"hypercube", "hypercube"},
                                                                    {"scatter", "scatter"},
                                                                    {"gather", "gather"},
                                                                    {"reduce", "reduce"}});
  std::string letters = replaced(lower_case(name), {{"_", ""}, {"-", ""}, {" ", ""}});
  std::set<std::string_view> programs;
  for (const auto& [spelling, program] : spellings) {
    if (!text_after(letters, spelling)) continue;
    programs.insert(program);
    letters = replaced(letters, {{spelling, "+"}});
  }
  return programs.size() == 1 ? std::string(*programs.begin()) + "_perf" : "";
}

}  // namespace fabmark::results
