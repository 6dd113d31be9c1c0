#include "bootstrap/wire.hpp"

namespace fabmark::bootstrap {
namespace {

constexpr std::string_view wire_mark = "fabmark";
constexpr std::uint64_t longest_text = 4096;

}  // namespace

std::string_view Wire::take(std::uint64_t count) {
  good_ = good_ && count <= rest_.size();
  const std::string_view taken = rest_.substr(0, good_ ? count : 0);
  rest_.remove_prefix(taken.size());
  return taken;
}

bool Wire::header(MessageKind kind) {
  written_ = wire_mark;
  if (reading_) good_ = take(wire_mark.size()) == wire_mark;
  const auto code = static_cast<std::uint64_t>(kind);
  number(code, code, code);
  return good_;
}

std::uint64_t Wire::number(std::uint64_t value, std::uint64_t min, std::uint64_t max) {
  if (!reading_) {
    for (int shift = 56; shift >= 0; shift -= 8) written_ += static_cast<char>(value >> shift);
    return value;
  }
  for (const char byte : take(sizeof value)) value = value << 8 | static_cast<unsigned char>(byte);
  good_ = good_ && value >= min && value <= max;
  return good_ ? value : min;
}

void Wire::raw(std::string& bytes) {
  const std::uint64_t length = number(std::min<std::uint64_t>(bytes.size(), longest_text), 0, longest_text);
  reading_ ? bytes = take(length) : written_.append(bytes, 0, length);
}

void Wire::field(std::string& text) {
  raw(text);
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
}

void Wire::field(Duration& time) { time = Duration(number(time.count(), 1, longest_timeout.count())); }

void Wire::field(std::optional<std::uint64_t>& value) {
  bool present = value.has_value();
  std::uint64_t content = value.value_or(0);
  field(present);
  if (present) field(content);
  value = present ? std::optional(content) : std::nullopt;
}

bool on_any_rank(Bootstrap& bootstrap, bool condition) {
  return std::ranges::any_of(allgather(bootstrap, Vote{condition}), &Vote::yes);
}

}  // namespace fabmark::bootstrap
