#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "bench/harness/trial.hpp"
#include "bench/p2p/loops/config.hpp"

// The messages on the control connection, in the order of a run:
//
//   client                       server
//   Hello                 ->
//                         <-     Agreed
//   Proposal              ->
//                         <-     Agreed
//   Host, Offer          <->     Host, Offer
//   Reach                <->     Reach              for each provider that is tried, with device memory
//   Opened, Agreed, Ready <->    the same           for each provider that is tried
//   Run                   ->                        for each batch
//                         <-     Findings
//   Bye                  <->     Bye
//
// Either side may send a Failure at any point, and then hangs up.
namespace fabmark::bench {

/// Raise it with any change to a message or to a pattern's transfers. Hello and Failure keep their form and
/// their place in ControlMessage for good, so that any two versions can tell each other apart.
inline constexpr std::uint64_t protocol_version = 2;

struct Hello {
  std::uint64_t version = protocol_version;
  std::string token;
};

struct Failure {
  bool bad_usage = false;
  std::string reason;
};

/// Nothing speaks against going on.
struct Agreed {};

/// An option's value as text, for comparing the two command lines.
struct OptionValue {
  std::string option;
  std::string value;
};

struct Proposal {
  RunConfig config;
  Duration timeout{};
  std::vector<OptionValue> terms;
};

struct Host {
  std::string name;
  std::string machine;  ///< equal for two processes that can share memory
  std::uint64_t pid = 0;
  std::string binding;
  std::string libfabric_version;
  std::string device;
};

struct Offer {
  std::vector<std::string> providers;
};

/// Whether the provider may take this side's device memory as it is.
struct Reach {
  bool direct = false;
};

struct Opened {
  std::string error;
  std::string address;
  std::string ip;
  std::uint64_t longest_message = 0;
};

struct Ready {
  std::string error;
  std::uint64_t address = 0;
  std::uint64_t key = 0;
};

struct Run {
  RunPoint point;
  Batch batch{};
};

struct Findings {
  std::uint64_t wrong = 0;
  std::uint64_t early_markers = 0;
};

struct Bye {
  bool wrong_data = false;
};

using ControlMessage =
    std::variant<Hello, Failure, Agreed, Proposal, Host, Offer, Opened, Ready, Run, Findings, Bye, Reach>;

std::string encode(const ControlMessage& message);

/// Takes any bytes. Empty unless they are exactly one message whose every field is in range. Text that may
/// be printed comes back without control characters.
std::optional<ControlMessage> decode(std::string_view bytes);

}  // namespace fabmark::bench
