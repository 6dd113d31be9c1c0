#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "util/units.hpp"

namespace fabmark::bench {

/// The bytes that rank i sends to rank j, as in the files of nccl-tests' alltoallv.
struct TrafficMatrix {
  static constexpr std::size_t most_ranks = 2048;
  static constexpr std::uint64_t most_file_bytes = 64 * MiB;

  std::size_t ranks = 0;
  std::vector<std::uint64_t> bytes;  ///< row by row

  /// `text` has a line for each sender, with blanks between the numbers. Errors name `file` and the line.
  static TrafficMatrix parse(std::string_view text, const std::string& file);

  std::uint64_t at(int from, int to) const { return bytes[from * ranks + to]; }
};

}  // namespace fabmark::bench
