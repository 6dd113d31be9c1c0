#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <string>

#include "support/process.hpp"

namespace fabmark::test {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

/// An Outcome with this status, whose standard error has this text.
MATCHER_P2(Ends, status, text, "") { return arg.status == status && arg.err.find(text) != std::string::npos; }

/// Options for a sweep that lasts until something stops it, and has its first row soon.
inline constexpr const char* endless = "-S r:64,1,9999 --duration 0.02";

/// A server on a free loopback port. `command` is the program and its options.
struct Server : Process {
  explicit Server(const std::string& command) : Process(fmt::format("exec {} -s 127.0.0.1 -B 0", command)) {
    const std::string announcement = "listening on 127.0.0.1:";
    if (!says(announcement)) throw std::runtime_error("the server did not start: " + err());
    const std::string text = err();
    port = static_cast<std::uint16_t>(std::stoi(text.substr(text.find(announcement) + announcement.size())));
  }

  bool says(const std::string& text) const {
    return eventually([&] { return err().find(text) != std::string::npos; });
  }

  std::string client(const std::string& command) const {
    return fmt::format("exec {} -P {} 127.0.0.1", command, port);
  }

  std::uint16_t port;
};

/// Waits until a CSV file has a row under its header.
inline bool gets_a_row(const std::string& path) {
  return eventually([&] {
    const std::string text = read_file(path);
    return std::count(text.begin(), text.end(), '\n') >= 2;
  });
}

inline bool left_shared_memory(pid_t pid) {
  const std::filesystem::directory_iterator files("/dev/shm");
  return std::any_of(begin(files), end(files), [&](const auto& file) {
    return file.path().filename().string().starts_with(fmt::format("{}:", pid));
  });
}

/// The rows of a run that must succeed.
inline std::vector<Row> rows_of(const std::string& command) {
  const Outcome outcome = run(command + " --csv -");
  EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome;
  return outcome.rows();
}

}  // namespace fabmark::test
