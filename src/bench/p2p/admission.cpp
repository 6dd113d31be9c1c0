#include "bench/p2p/admission.hpp"

#include <sodium.h>

#include <array>
#include <optional>

namespace fabmark::bench {
namespace {

using namespace std::chrono_literals;
using bootstrap::Listener;

unsigned char* sodium_bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

void start_sodium() {
  if (sodium_init() < 0) fail<UsageError>("cannot start libsodium");
}

Challenge random_challenge() {
  Challenge challenge{std::string(32, '\0')};
  randombytes_buf(challenge.nonce.data(), challenge.nonce.size());
  return challenge;
}

/// The challenge's authentication code, under a key that is a hash of the token.
std::string tag_for(Challenge challenge, const std::string& token) {
  std::string secret = "fabmark token " + token;
  std::array<unsigned char, crypto_auth_KEYBYTES> key{};
  crypto_generichash(key.data(), key.size(), sodium_bytes(secret), secret.size(), nullptr, 0);
  std::string tag(crypto_auth_BYTES, '\0');
  crypto_auth(sodium_bytes(tag), sodium_bytes(challenge.nonce), challenge.nonce.size(), key.data());
  return tag;
}

bool proves(const Proof& proof, const Challenge& challenge, const std::string& token) {
  const std::string right = tag_for(challenge, token);
  return proof.tag.size() == right.size() && sodium_memcmp(proof.tag.data(), right.data(), right.size()) == 0;
}

/// Why the caller's latest message ends its call. Empty if it may go on.
std::string refusal_of(const Listener::Caller& caller, const std::string& token) {
  const std::string message = caller.message.value_or("");
  if (caller.question.empty()) {
    const std::optional<Hello> hello = bootstrap::from_bytes<Hello>(message);
    if (!hello) return "it is no fabmark client";
    if (hello->version != protocol_version) {
      return fmt::format(
          "the client speaks protocol version {} and the server version {}: use one fabmark release",
          hello->version, protocol_version);
    }
  } else {
    const std::optional<Proof> proof = bootstrap::from_bytes<Proof>(message);
    if (!proof) return "the client did not answer the server's challenge";
    if (!token.empty() && !proves(*proof, bootstrap::expect<Challenge>(caller.question), token))
      return "the client does not hold the server's FABMARK_TOKEN";
  }
  return caller.socket.hung_up() ? "it gave up waiting" : "";
}

}  // namespace

void ask_admission(const Control& control, const std::string& token) {
  start_sodium();
  control.send(Hello{});
  control.send(Proof{tag_for(control.receive<Challenge>(), token)});
  control.receive<bootstrap::Agreed>();
}

bootstrap::Socket admit_client(Listener& listener, const std::string& token, Duration timeout) {
  start_sodium();
  while (true) {
    std::optional<Listener::Caller> caller = listener.next_caller(1s, timeout);
    if (!caller) continue;
    // A caller that has gone cannot be told, which the next read finds out.
    const auto tell = [&](const std::string& bytes) {
      fabric_error_of([&] { caller->socket.send(bytes, 100ms); });
    };
    if (const std::string reason = refusal_of(*caller, token); !reason.empty()) {
      if (caller->message) tell(to_bytes(bootstrap::Failure{ErrorType::usage, reason}));
      tell_user(fmt::format("dropped {}: {}", caller->socket.peer_address().text(), reason));
    } else if (caller->question.empty()) {
      caller->question = bootstrap::to_bytes(random_challenge());
      tell(caller->question);
      listener.await_answer(std::move(*caller), timeout);
    } else {
      tell(to_bytes(bootstrap::Agreed{}));
      return std::move(caller->socket);
    }
  }
}

}  // namespace fabmark::bench
