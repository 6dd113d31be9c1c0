#pragma once

#include <string>
#include <string_view>

#include "results/schema/result.hpp"

// How the rows of nccl-tests are named, from its table and its JSON alike.
namespace fabmark::results {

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
