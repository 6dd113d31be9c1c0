#pragma once

#include <array>
#include <cfenv>
#include <csignal>

// Each of these puts a part of the process's state back when it is destroyed.
namespace fabmark::pmpi {

/// The library's own arithmetic must neither spring the program's floating-point traps nor set its flags.
class KeptFloatingPointState {
 public:
  KeptFloatingPointState() { std::feholdexcept(&before_); }
  KeptFloatingPointState(const KeptFloatingPointState&) = delete;
  KeptFloatingPointState& operator=(const KeptFloatingPointState&) = delete;
  ~KeptFloatingPointState() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

/// Some of libfabric's providers install signal handlers as soon as they are loaded.
class KeptSignalHandlers {
 public:
  KeptSignalHandlers() {
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &before_.at(signal));
  }
  KeptSignalHandlers(const KeptSignalHandlers&) = delete;
  KeptSignalHandlers& operator=(const KeptSignalHandlers&) = delete;
  ~KeptSignalHandlers() {
    for (int signal = 1; signal < NSIG; ++signal) {
      struct sigaction now {};
      if (sigaction(signal, nullptr, &now) == 0 && now.sa_handler != before_.at(signal).sa_handler)
        sigaction(signal, &before_.at(signal), nullptr);
    }
  }

 private:
  std::array<struct sigaction, NSIG> before_{};
};

}  // namespace fabmark::pmpi
