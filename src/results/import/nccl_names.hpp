#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "results/schema/result.hpp"

// What the readers of the table and of the JSON of nccl-tests share.
namespace fabmark::results {

/// The ranks that a run lists. NCCL_TESTS_SPLIT divides them into groups, which run at the same time.
class NcclRanks {
 public:
  void add(std::string_view group, std::string_view host, double count = 1);

  /// Sets `hosts`, `groups`, and `ranks` to the size of the first group, whose bandwidth is printed.
  void describe(Result& row) const;

  const std::set<std::string>& hosts() const { return hosts_; }

 private:
  std::map<std::string, double> group_sizes_;
  std::string first_group_;
  std::set<std::string> hosts_;  ///< the first thousand
  std::string host_list_;        ///< the same, in the order of the ranks
};

/// Checks the algorithm bandwidth against the size over the time.
void check_nccl_rate(Result& row);

/// Such as "sum root 0", without what does not apply to the collective.
std::string nccl_variant(std::string_view operation, std::string_view root);

/// The row for a run that reports values out of bounds, although none of its rows is wrong.
Result nccl_failed_check(Result common);

// Older versions do not name the collective. These find its program, such as "all_reduce_perf", elsewhere.
// They return "" if the text names none, or more than one.

/// From a command line, such as "mpirun -np 8 build/all_reduce_perf -b 8".
std::string nccl_program_in_command(std::string_view line);

/// From the name of a file or folder, such as "AllReduce-8.log".
std::string nccl_program_in_name(std::string_view name);

}  // namespace fabmark::results
