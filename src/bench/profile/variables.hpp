#pragma once

// What fabmark-profile tells its recorder, through the program's environment.
namespace fabmark::bench {

inline constexpr const char* profile_file_variable = "FABMARK_PROFILE_FILE";
inline constexpr const char* profiled_program_variable = "FABMARK_PROFILE_PROGRAM";

/// The process that rank 0's fabmark-profile became.
inline constexpr const char* profiled_process_variable = "FABMARK_PROFILE_PID";

}  // namespace fabmark::bench
