#pragma once

#include <string>

// What the kernel says of this machine and this process.
namespace fabmark {

std::string host_name();
std::string cpu_model();

/// The CPUs that this process may run on, as "0-3,8".
std::string cpu_binding();

}  // namespace fabmark
