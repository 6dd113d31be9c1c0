#pragma once

#include <string>

#include "support/process.hpp"

// The stand-in for a GPU: a preloaded library behind device/device.hpp, which runs the kernels' own threads
// on the host. It says nothing of speed, and its rows say stand-in for cuda. It is stricter than a GPU:
//
//   - work waits until an event behind it has been polled a few times, or now and then runs at once, and the
//     streams take no notice of each other. So a missing wait gives wrong data
//   - the host faults if it touches a device address
//   - a copy or a kernel stays within its allocations, and a copy's host side is pinned
//   - only another process maps an allocation, by its base, and has unmapped it before it is freed
//
// A broken rule prints "stand-in: ..." and aborts.
//
//   STAND_IN_DEVICES=N  how many there are (default 1)
//   STAND_IN_BYTES=N    the memory that each process may allocate
//   STAND_IN_FAIL=N     the Nth copy or kernel faults, counting from 1
//   STAND_IN_HANG=N     it never ends
//   STAND_IN_NO_IPC=1   this process cannot map another's memory, as when it sees only its own GPU
namespace fabmark::test {

inline std::string on_stand_in(const std::string& settings = "") {
  return preload(FABMARK_STAND_IN, settings);
}

/// Under the strict provider too, whose settings it also takes.
inline std::string on_strict_stand_in(const std::string& settings = "") {
  return preload(FABMARK_STAND_IN ":" FABMARK_STRICT_PROVIDER, settings);
}

}  // namespace fabmark::test
