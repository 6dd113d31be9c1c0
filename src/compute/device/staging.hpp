#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compute/device/queue.hpp"
#include "util/units.hpp"

namespace fabmark::compute {

/// Carries messages between device memory and a transport (the wire) that reaches only host memory. A message
/// is cut into pieces, which pass through a ring of pinned slots each way, so that some are copied while
/// others travel. It never waits or allocates.
class Staging {
 public:
  using Bytes = std::span<std::byte>;

  /// Delivers pieces in order. `slot` is below the number of slots.
  class Wire {
   public:
    virtual ~Wire() = default;
    virtual void send_piece(std::size_t slot, Bytes piece) = 0;
    virtual bool has_sent(std::size_t slot) = 0;
    virtual void expect_piece(Bytes room) = 0;

    /// True once for each expected piece, when it is the oldest and has arrived.
    virtual bool take_arrival() = 0;
  };

  /// Message m leaves from `source + m * stride`, or arrives at `target + m * stride`.
  struct Messages {
    std::byte* source;
    std::byte* target;
    std::size_t bytes;
    std::size_t stride;
  };

  /// Long enough that starting a copy takes little time beside the copy.
  static constexpr std::size_t longest_piece = 2 * MiB;
  static constexpr std::size_t most_slots = 64;

  /// The pinned memory for one direction, if messages have up to `largest` bytes.
  static std::size_t ring_bytes(std::size_t largest);

  /// The wire must take `slots` pieces each way at once.
  Staging(Device& device, Wire& wire, Bytes outgoing_ring, Bytes incoming_ring, std::size_t slots);

  /// Starts to count messages from 0. Nothing may be under way.
  void begin(const Messages& messages);

  /// Adds this many to the messages that advance() works on.
  void send(std::uint64_t messages) { out_.wanted += messages * pieces_per_message_; }
  void expect(std::uint64_t messages) { in_.wanted += messages * pieces_per_message_; }

  /// Takes every piece as far as it can go now.
  void advance();

  /// Only gives the wire room for pieces, and takes no arrival.
  void make_room();

  bool all_on_wire() const { return out_.passed == out_.wanted; }
  bool room_for_all() const { return in_.started == in_.wanted; }

  /// Messages that are complete in device memory.
  std::uint64_t arrived() const { return in_.finished / pieces_per_message_; }

  bool is_copying() const { return out_.passed < out_.started || in_.finished < in_.passed; }

 private:
  /// A piece has two legs: out, the copy and then the wire; in, the wire and then the copy.
  struct Flow {
    Bytes ring;
    std::vector<DeviceQueue> copies;  ///< by slot
    std::size_t slots = 0;
    std::uint64_t wanted = 0;
    std::uint64_t started = 0;   ///< pieces that have begun the first leg
    std::uint64_t passed = 0;    ///< pieces that have begun the second
    std::uint64_t finished = 0;  ///< pieces that have left their slot

    bool can_start() const { return started < wanted && started - finished < slots; }
    DeviceQueue& queue(std::uint64_t piece) { return copies[piece % slots]; }
  };

  std::byte* on_device(std::byte* first, std::uint64_t piece) const;
  Bytes in_ring(const Flow& flow, std::uint64_t piece) const;

  Wire& wire_;
  Messages messages_{};
  std::uint64_t pieces_per_message_ = 1;
  Flow out_;
  Flow in_;
};

}  // namespace fabmark::compute
