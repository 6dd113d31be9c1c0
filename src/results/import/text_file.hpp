#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "util/units.hpp"

namespace fabmark::results {

/// Reads a file of any size in little memory, as UTF-8. Errors are UsageErrors that leave out the file's
/// name.
class TextFile {
 public:
  static constexpr std::size_t block_size = 64 * KiB;

  explicit TextFile(const std::filesystem::path& path) : file_(path, std::ios::binary) {}

  /// About a block of whole lines, or nothing at the end. Only the file's last line can lack its ending.
  std::string next_lines();

 private:
  std::ifstream file_;
  bool first_block_ = true;
  std::string utf16_mark_;
  std::string rest_;
};

}  // namespace fabmark::results
