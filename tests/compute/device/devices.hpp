#pragma once

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <string>

#include "bench/p2p/harness.hpp"
#include "compute/device/host_view.hpp"
#include "stand_in/stand_in.hpp"

namespace fabmark::test {

using namespace compute;

/// Empty if there is one.
inline std::string why_no_gpu() try {
  cuda_driver.count_devices();
  return "";
} catch (const UsageError& error) {
  return error.what();
}

inline std::unique_ptr<Device> open_stand_in() {
  void* library = dlopen(FABMARK_STAND_IN, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return static_cast<const Driver*>(dlsym(library, "fabmark_stand_in_driver"))->open(0);
}

/// A test that runs on the stand-in, and again on a GPU where there is one.
class OnDevice : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (is_gpu() && !why_no_gpu().empty()) GTEST_SKIP() << "needs a GPU. " << why_no_gpu();
  }

  static std::string kind() { return GetParam(); }
  static bool is_gpu() { return kind() == "cuda"; }
  static std::unique_ptr<Device> open() { return is_gpu() ? cuda_driver.open(0) : open_stand_in(); }

  /// What goes before a program's name.
  static std::string launcher() { return is_gpu() ? "" : on_stand_in(); }
};

#define ON_EACH_DEVICE(Suite)                                                    \
  INSTANTIATE_TEST_SUITE_P(Device, Suite, ::testing::Values("stand-in", "cuda"), \
                           [](const auto& each) { return each.index == 0 ? "StandIn" : "Gpu"; })

/// Each row of a run that must succeed has no wrong data, names the `kind` of device, and has these settings.
inline std::vector<Row> expect_exact(const std::string& command, const std::string& kind,
                                     const std::string& settings) {
  std::vector<Row> rows = rows_of(command);
  EXPECT_THAT(rows, Not(IsEmpty())) << command;
  for (const Row& row : rows) {
    EXPECT_EQ(row.at("wrong"), "0") << command;
    EXPECT_THAT(row.at("variant"), ::testing::EndsWith(kind)) << command;
    EXPECT_THAT(row.at("settings"), HasSubstr(settings)) << command;
  }
  return rows;
}

}  // namespace fabmark::test
