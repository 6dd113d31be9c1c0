#pragma once

#include <string>
#include <string_view>

// Older versions of nccl-tests do not name the collective. These find its program, such as
// "all_reduce_perf", elsewhere. They return "" if the text names none, or more than one.
namespace fabmark::results {

/// From a command line, such as "mpirun -np 8 build/all_reduce_perf -b 8".
std::string nccl_program_in_command(std::string_view line);

/// From the name of a file or folder, such as "AllReduce-8.log".
std::string nccl_program_in_name(std::string_view name);

}  // namespace fabmark::results
