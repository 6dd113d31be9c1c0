// Why no provider meets a requirement.
#include <algorithm>
#include <filesystem>

#include "transport/provider.hpp"
#include "util/units.hpp"

namespace fabmark::transport {
namespace {

/// The distinct values of `property` among the matches, as "a, b".
std::string list_matches(const Requirement& need, std::string (Provider::*property)() const) {
  std::vector<std::string> seen;
  for (const Provider& provider : find_providers(need)) {
    const std::string value = (provider.*property)();
    if (value.empty() || std::find(seen.begin(), seen.end(), value) != seen.end()) continue;
    seen.push_back(value);
  }
  return seen.empty() ? "none" : joined(seen, ", ");
}

/// The shm provider hides itself when /dev/shm is short of room.
std::string shm_room_hint(const std::string& provider) {
  std::error_code error;
  const std::uintmax_t room = std::filesystem::space("/dev/shm", error).available;
  if (provider != "shm" || error) return "";
  return fmt::format(" (it needs about 16m free in /dev/shm for each CPU, and {} are free)",
                     format_bytes_rounded(room));
}

}  // namespace

/// Adds the parts of the requirement one at a time, until nothing matches.
std::string first_unmet_part(const Requirement& need) {
  const std::string who = need.provider.empty() ? "no provider here" : fmt::format("'{}'", need.provider);
  const char* lacks = need.provider.empty() ? "has" : "has no";
  Requirement partial{.provider = need.provider};
  const auto unmet = [&] { return find_providers(partial).empty(); };

  const auto types = all_of_enum<EndpointType>();
  if (std::all_of(types.begin(), types.end(), [&](auto type) { return partial.type = type, unmet(); })) {
    return fmt::format("{} is not available{}", who, shm_room_hint(need.provider));
  }
  partial.type = need.type;
  if (unmet()) return fmt::format("{} {} {} endpoints (-e)", who, lacks, name_of(need.type));

  for (const auto& [feature, words] : {std::pair{&Requirement::tagged, "tagged messages"},
                                       {&Requirement::ordered, "ordered messages"},
                                       {&Requirement::counters, "working counters (-t counter)"},
                                       {&Requirement::rma, "RMA"},
                                       {&Requirement::remote_data, "remote CQ data"},
                                       {&Requirement::atomics, "atomics"},
                                       {&Requirement::delivery_complete, "delivery completion (-U)"},
                                       {&Requirement::device_memory, "FI_HMEM (-H)"}}) {
    partial.*feature = need.*feature;
    if (unmet()) return fmt::format("{} {} {} on {} endpoints", who, lacks, words, name_of(need.type));
  }
  std::string hint;  // the first that is unmet
  const auto add = [&](auto Hints::*member, const std::string& words) {
    partial.hints.*member = need.hints.*member;
    if (hint.empty() && need.hints.*member != Hints().*member && unmet()) hint = words;
  };
  const Hints& hints = need.hints;
  add(&Hints::data_progress, fmt::format("--data-progress {}", name_of(hints.data_progress)));
  add(&Hints::control_progress, fmt::format("--control-progress {}", name_of(hints.control_progress)));
  add(&Hints::threading, fmt::format("--threading {}", name_of(hints.threading)));
  add(&Hints::address_format, fmt::format("address format {} (-F)", name_of(hints.address_format)));
  add(&Hints::no_mr_local, "transfers from unregistered memory (-M mr_local)");
  add(&Hints::no_rx_cq_data, "CQ data without a receive (--no-rx-cq-data)");
  add(&Hints::prefix, "message prefix (-k), which fabmark offers for datagrams only,");
  add(&Hints::max_msg_size, fmt::format("messages of {} bytes (--max-msg-size)", hints.max_msg_size));
  if (!hint.empty()) return fmt::format("{} {} {} on {} endpoints", who, lacks, hint, name_of(need.type));

  partial.shared_memory = need.shared_memory;
  if (unmet()) return "shared memory does not reach a peer on another host or libfabric release";

  struct Filter {
    std::string Requirement::*wanted;
    std::string (Provider::*offered)() const;
    const char* words;
  };
  for (const Filter& filter : {Filter{&Requirement::fabric, &Provider::fabric, "fabric (-f)"},
                               Filter{&Requirement::domain, &Provider::domain, "domain (-d)"},
                               Filter{&Requirement::address, &Provider::address, "address"}}) {
    const std::string offered = list_matches(partial, filter.offered);
    partial.*filter.wanted = need.*filter.wanted;
    if (unmet()) {
      return fmt::format("{} {} {} '{}', only {}", who, lacks, filter.words, need.*filter.wanted, offered);
    }
  }
  return "libfabric's answer changed";
}

std::string explain_no_provider(const Requirement& requirement) {
  Requirement anywhere = requirement;
  anywhere.provider = anywhere.fabric = anywhere.domain = "";
  return fmt::format("no provider matches: {}. Providers that would do: {} (see fabmark-info)",
                     first_unmet_part(requirement), list_matches(anywhere, &Provider::name));
}

std::vector<Provider> require_providers(const Requirement& requirement) {
  std::vector<Provider> found = find_providers(requirement);
  if (found.empty()) throw Unsupported(explain_no_provider(requirement));
  return found;
}

}  // namespace fabmark::transport
