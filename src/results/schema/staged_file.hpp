#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "util/descriptor.hpp"

namespace fabmark::results {

/// New contents for a regular file. They are written to a hidden file beside it, and publish() renames that
/// over the old one. Failures are std::system_errors.
class StagedFile {
 public:
  /// Changes nothing, but fails if `target` cannot be written or its disk is full. `target` is no symbolic
  /// link.
  explicit StagedFile(std::filesystem::path target);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() { discard(); }

  /// Adds `text` whole or not at all, also after publish(). `trailer` ends the file until the next write.
  void write(std::string_view text, std::string_view trailer);

  void publish();

  /// Removes the hidden file. Any thread may call it.
  void discard() const;

 private:
  Descriptor create_hidden_file() const;
  bool rename_keeps_attributes() const;
  void copy_over_target();

  std::filesystem::path target_;
  std::filesystem::path hidden_;
  Descriptor file_;
  off_t end_ = 0;  ///< where the trailer starts
  std::string trailer_;
  bool published_ = false;
};

}  // namespace fabmark::results
