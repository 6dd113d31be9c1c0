#pragma once

#include "collective/binder.hpp"

namespace fabmark {

/// Adds transfers through libfabric to a program.
class Messenger {
 public:
  Messenger(const Binding& binding, Program& program) : binding_(binding), program_(program) {}

  /// Whether a message is longer than the provider's inject.
  bool is_long(const DraftLine& line) const;

  void send(const DraftLine& line);

  /// Waits for the message, and for any that were expected before it.
  void receive(const DraftLine& line, schedule::Region landing);

  // A written message has three parts, the first and the last of them empty messages. The receiver invites
  // the sender, before anything else in the tile; the sender writes; and it gives notice that it has.
  void invite(int peer) { post(empty_message(peer)); }
  void expect_invitation(int peer) { program_.receives.push_back(empty_message(peer)); }
  void write(const DraftLine& line, schedule::Region target);
  void await_notice(int peer) { await(empty_message(peer)); }

 private:
  std::size_t bytes_of(const DraftLine& line) const;
  bool leaves_node(int peer) const;
  Message message(const DraftLine& line, schedule::Region region) const;
  Message empty_message(int peer) const;
  void post(const Message& sent);
  void await(const Message& expected);
  void await_expected();

  const Binding& binding_;
  Program& program_;
  std::size_t awaited_ = 0;  // of the program's receives
};

}  // namespace fabmark
