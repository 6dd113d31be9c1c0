#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "bench/harness/measure.hpp"
#include "bench/links/figures.hpp"
#include "transport/endpoint.hpp"
#include "util/memory.hpp"

namespace fabmark::bench {

struct ProbeOptions {
  std::uint64_t bytes;  ///< of each message in the stream
  TimingOptions timing;
  Duration timeout;
  bool yield;
};

/// One end of the link between two nodes. It has an endpoint of its own, so that a link that fails leaves
/// nothing behind for the next one. One end leads while the other follows; both throw a FabricError if the
/// link fails or is silent. Keep both ends until both have returned.
class Probe {
 public:
  /// The size of the messages that measure latency.
  static constexpr std::uint64_t ping_bytes = 16;

  Probe(const transport::Provider& provider, const ProbeOptions& options);

  std::string address() const { return endpoint_.address(); }
  void connect(std::string_view address, std::string label) {
    peer_ = endpoint_.add_peer(address, std::move(label));
  }

  /// Measures the way from here to the other end.
  LinkFigures lead();
  void follow();

 private:
  enum class Step : std::uint64_t { echo, stream, check, stop };

  /// What the leader asks for. The follower answers each with a note of its own.
  struct Note {
    Step step;
    std::uint64_t number;
  };
  static_assert(sizeof(Note) == ping_bytes);

  template <class Run>
  Figures measured(const TimingOptions& timing, const Run& run);
  Totals ping(const Batch& batch, Histogram& samples);
  Totals stream(const Batch& batch, Histogram& samples);

  std::uint64_t ask(Note note);
  void send_note(Note note);
  void expect_note();
  Note await_note();
  template <class Post>
  void move_messages(std::uint64_t count, const Post& post);
  template <class Condition>
  void until(const Condition& condition);

  std::span<std::byte> message() const { return memory_.bytes().subspan(page_size, options_.bytes); }

  ProbeOptions options_;
  Duration patience_;
  std::uint64_t serial_ = 0;
  Pages memory_;  ///< a page for the two notes, then the message
  transport::Operation note_out_;
  transport::Operation note_in_;
  std::array<transport::Operation, 16> window_;
  transport::Endpoint endpoint_;
  transport::MemoryRegion region_;
  transport::Peer peer_ = transport::any_peer;
};

}  // namespace fabmark::bench
