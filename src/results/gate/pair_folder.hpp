#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "util/descriptor.hpp"

namespace fabmark::results {

/// Keeps what the launches print: base/pair-001.txt, new/pair-001.txt and so on. Side 0 is BASE. A launch
/// prints to a hidden file until its pair is complete, so that readers never see half a launch or pair.
class PairFolder {
 public:
  /// Without a path it makes a temporary folder. Throws if another run is using the folder, or if it holds
  /// results and they are not to be appended to or are not known to be those of these commands.
  PairFolder(const std::optional<std::string>& path, bool append, const std::array<std::string, 2>& commands);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path side(std::size_t index) const { return path_ / (index == 0 ? "base" : "new"); }

  /// The number of the last complete pair.
  std::size_t pairs() const { return pairs_; }

  /// Where a launch of the next pair prints. Neither file exists yet.
  std::filesystem::path next_output(std::size_t of) const;
  std::filesystem::path next_errors(std::size_t of) const;

  void complete_pair();

 private:
  std::string next_name() const;
  void claim_for(const std::array<std::string, 2>& commands);

  std::filesystem::path path_;
  std::size_t pairs_ = 0;
  Descriptor lock_;
};

}  // namespace fabmark::results
