#pragma once

#include <dlfcn.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include <array>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <random>
#include <set>
#include <string_view>
#include <vector>

#include "stand_in/located.hpp"

// What the strict provider keeps beside each real object. See strict.hpp.
namespace fabmark::strict {

inline constexpr std::size_t datagram_prefix = 40;
inline constexpr std::uint64_t key_mark = std::uint64_t{0x5a5a} << 48;
inline constexpr std::size_t long_address = 1024;
inline constexpr std::size_t raw_key_bytes = 100;
inline constexpr unsigned char scribble = 0xa5;

inline void demand(bool kept, const char* rule) {
  if (kept) return;
  std::fprintf(stderr, "strict provider: %s\n", rule);
  std::abort();
}

inline std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

/// Whether STRICT_LIKE names this provider, whose particular demands then hold too.
inline bool like(std::string_view provider) {
  const char* text = std::getenv("STRICT_LIKE");
  return text != nullptr && text == provider;
}

/// Where the stand-in for a GPU keeps these bytes, if it is loaded and they are its own.
inline stand_in::Located locate(const void* address) {
  static const auto ask =
      reinterpret_cast<decltype(&fabmark_stand_in_locate)>(dlsym(RTLD_DEFAULT, "fabmark_stand_in_locate"));
  return ask != nullptr ? ask(address) : stand_in::Located{};
}

/// What the real provider is given for a buffer of the program.
inline std::byte* reachable(const void* address) {
  std::byte* backing = locate(address).backing;
  return backing != nullptr ? backing : static_cast<std::byte*>(const_cast<void*>(address));
}

/// A copy of one of an object's function tables, put in its place. The object then leads to `state`.
template <class Table, class State>
struct Patch {
  Table table;
  Table* real;
  State* state;

  Table& install(Table*& slot, State* owner) {
    *this = {*slot, slot, owner};
    slot = &table;
    return table;
  }

  static State& behind(Table* installed) { return *reinterpret_cast<Patch*>(installed)->state; }
};

struct Region {
  fid_mr mr;
  fid_mr* real;  ///< only for remote access
  const std::byte* begin;
  std::size_t size;
  std::uint64_t access;
  std::set<const Region*>* registry;
  const fid* endpoint;
  bool enabled;
  mutable const struct Queue* used_on = nullptr;  ///< of an open endpoint
};

struct InFlight {
  bool is_receive;
  std::byte* to_corrupt;
  std::byte* room = nullptr;  ///< of a receive
};

struct Queue {
  Patch<fi_ops_cq, Queue> calls;
  Patch<fi_ops, Queue> object;
  std::minstd_rand random{static_cast<std::uint32_t>(setting("STRICT_SEED", 1))};
  std::map<void*, InFlight> in_flight;
  std::size_t receives_in_flight = 0;
  std::deque<void*> plain_receives;       ///< oldest first
  std::deque<fi_cq_data_entry> arrivals;  ///< messages and writes that wait for one of them
  std::size_t spare_receives = 0;         ///< posted to the real provider in their place
  std::vector<fi_cq_data_entry> held;
  std::array<std::set<void*>, 2> deferred;  ///< transmits and receives with FI_MORE that none has followed
  void* failed = nullptr;
  std::size_t size = 0;
  std::size_t prefix = 0;
  bool data_takes_receive = false;
};

/// The mode bits that the real provider never sees.
struct Modes {
  bool prefix;
  bool receive_for_data;
  bool device_memory;
};

/// Whether completions are held back, of which the real queue's descriptor knows nothing.
bool holds_completions(fid* queue);

void make_strict(fid_cq* queue, std::size_t size);
void make_strict(fid_ep* endpoint, const fi_info& info, Modes modes, const std::set<const Region*>& regions);

}  // namespace fabmark::strict
