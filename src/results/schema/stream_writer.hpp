#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <filesystem>
#include <mutex>
#include <string>
#include <thread>

#include "util/clock.hpp"
#include "util/descriptor.hpp"

namespace fabmark::results {

/// Writes to a pipe, terminal or device on a thread of its own, so that a slow reader does not hold up the
/// caller. Failures are std::system_errors, which the next call throws.
class StreamWriter {
 public:
  /// Writes to a copy of an inherited descriptor, and so keeps its position and append mode.
  explicit StreamWriter(int descriptor);

  /// A named pipe need not have a reader yet.
  explicit StreamWriter(std::filesystem::path path);

  /// Waits until the reader has taken everything.
  ~StreamWriter();

  void write(std::string text);

  /// Waits until everything is written, or for `limit`. Returns the memory that the waiting text takes.
  std::size_t wait(Duration limit);

 private:
  void check_writable();
  void write_queue();

  std::filesystem::path path_;
  Descriptor file_;
  bool is_regular_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> queue_;
  std::size_t queued_bytes_ = 0;
  std::exception_ptr error_;
  bool ending_ = false;
  std::thread thread_;
};

}  // namespace fabmark::results
