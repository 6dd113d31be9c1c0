#include "results/import/nccl_names.hpp"

#include <array>
#include <set>
#include <utility>

#include "util/text.hpp"

namespace fabmark::results {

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
