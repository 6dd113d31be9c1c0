#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace fabmark::test {

/// Far above any honest run, even under a sanitizer on a busy machine: reaching it means a hang.
inline constexpr std::chrono::seconds patience{120};

struct Outcome {
  int status;  ///< as a shell gives it: 128 + N for signal N
  std::string out;
  std::string err;

  /// Standard output, read as CSV.
  std::vector<Row> rows() const { return parse_csv(out); }
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// A shell command in a process group of its own, with the built programs first on PATH. Start the command
/// with `exec` if pid() and signal() should mean the program and not the shell.
class Process {
 public:
  explicit Process(const std::string& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void signal(int number) const;

  /// What it has printed so far.
  std::string out() const { return read_file(folder_ / "out"); }
  std::string err() const { return read_file(folder_ / "err"); }

  /// Throws if it has not ended within `limit`.
  Outcome wait(std::chrono::seconds limit = patience);

 private:
  bool has_ended() const;

  std::string command_;
  TempDir folder_;
  pid_t pid_ = -1;
};

inline Outcome run(const std::string& command) { return Process(command).wait(); }

/// The start of a command that runs a program with these libraries, and with variables as "A=1 B=2".
inline std::string preload(const std::string& libraries, const std::string& variables) {
  return "env LD_PRELOAD='" + libraries + "' ASAN_OPTIONS=\"$ASAN_OPTIONS:verify_asan_link_order=0\" " +
         variables + " ";
}

/// Polls until `condition` holds. False if it never does.
bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit = patience);

/// Whether this user may make network namespaces with shaped links.
bool can_make_hosts();

}  // namespace fabmark::test

#define SKIP_WITHOUT_NAMESPACES() \
  if (!::fabmark::test::can_make_hosts()) GTEST_SKIP() << "network namespaces need root and iproute2"
