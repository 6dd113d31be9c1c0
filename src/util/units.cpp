#include "util/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "util/error.hpp"
#include "util/text.hpp"

namespace fabmark {
inline namespace util {
namespace {

struct ByteUnit {
  char letter;
  std::uint64_t bytes;
};
constexpr std::array<ByteUnit, 4> byte_units{{{'t', TiB}, {'g', GiB}, {'m', MiB}, {'k', KiB}}};

template <class Number>
std::optional<Number> number_from(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> bytes_in_unit(std::string_view written) {
  const std::string suffix = lower_case(written);
  if (suffix.empty() || suffix == "b") return 1;
  const std::string_view rest = std::string_view(suffix).substr(1);
  for (const ByteUnit& unit : byte_units) {
    if (suffix[0] == unit.letter && (rest.empty() || rest == "b" || rest == "ib")) return unit.bytes;
  }
  return std::nullopt;
}

/// In the first of `units`, each `step` times the one before, in which the value is under `step`.
std::string three_digits(double value, double step, std::initializer_list<const char*> units) {
  const char* const* unit = units.begin();
  for (; value >= step - 0.5 && unit + 1 != units.end(); ++unit) value /= step;
  return fmt::format("{:.{}f} {}", value,
                     value >= 99.95 || value == 0 ? 0
                     : value >= 9.995             ? 1
                     : value >= 0.9995            ? 2
                                                  : 3,
                     *unit);
}

}  // namespace

std::uint64_t parse_whole(std::string_view text, std::uint64_t min, std::uint64_t max) {
  const auto value = number_from<std::uint64_t>(text);
  if (!value || *value < min || *value > max) {
    fail<UsageError>("'{}' is not a whole number from {} to {}", text, min, max);
  }
  return *value;
}

double parse_real(std::string_view text, double min, double max) {
  const auto value = number_from<double>(text);
  if (!value || !(*value >= min && *value <= max)) {
    fail<UsageError>("'{}' is not a number from {} to {}", text, min, max);
  }
  return *value;
}

std::uint64_t parse_bytes(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto unit = bytes_in_unit(trim(text.substr(digits)));
  if (digits == 0 || !unit) {
    fail<UsageError>("'{}' is not a size: give a whole number of bytes, such as 64, 4K, 16M or 2G", text);
  }
  const auto count = number_from<std::uint64_t>(text.substr(0, digits));
  if (!count || *count > TiB / *unit) fail<UsageError>("'{}' is above the largest size, 1T", text);
  return *count * *unit;
}

std::uint64_t parse_bit_rate(std::string_view text) {
  constexpr std::string_view prefixes = "kmgt";
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string suffix = lower_case(trim(text.substr(digits)));
  const std::size_t power = suffix.empty() ? 0 : prefixes.find(suffix[0]) + 1;  // npos + 1 is 0
  const std::string unit = suffix.substr(power > 0 ? 1 : 0);
  const double rate = number_from<double>(text.substr(0, digits)).value_or(0) * std::pow(1000.0, power);
  const bool in_bits =
      unit.empty() || unit == "bit" || unit == "bit/s" || (unit == "bps" && text.ends_with("bps"));
  if (!in_bits || !(rate >= 1 && rate <= 1e15))
    fail<UsageError>("'{}' is not a rate in bit/s, such as 9600, 200M or 2.5G", text);
  return static_cast<std::uint64_t>(std::llround(rate));
}

Duration parse_seconds(std::string_view text) {
  constexpr double year = 365.0 * 24 * 3600;
  const auto seconds = number_from<double>(text);
  if (!seconds || !(*seconds >= 0.001 && *seconds <= year)) {
    fail<UsageError>("'{}' is not a number of seconds from 0.001 to {} (a year)", text, year);
  }
  return std::chrono::round<Duration>(std::chrono::duration<double>(*seconds));
}

std::string format_bytes(std::uint64_t bytes) {
  for (const ByteUnit& unit : byte_units) {
    if (bytes != 0 && bytes % unit.bytes == 0) return fmt::format("{}{}", bytes / unit.bytes, unit.letter);
  }
  return std::to_string(bytes);
}

std::string format_bytes_rounded(std::uint64_t bytes) {
  for (const ByteUnit& unit : byte_units) {
    if (bytes < unit.bytes) continue;
    const std::uint64_t whole = bytes / unit.bytes;
    const std::uint64_t tenths = bytes % unit.bytes * 10 / unit.bytes;
    if (whole < 10 && tenths != 0) return fmt::format("{}.{}{}", whole, tenths, unit.letter);
    return fmt::format("{}{}", whole, unit.letter);
  }
  return std::to_string(bytes);
}

std::string format_time(double microseconds) { return three_digits(microseconds, 1000, {"us", "ms", "s"}); }

std::string format_size(std::uint64_t bytes) {
  const std::initializer_list<const char*> units{"B", "KiB", "MiB", "GiB", "TiB"};
  std::uint64_t whole = bytes;
  const char* const* unit = units.begin();
  for (; whole > 0 && whole % KiB == 0 && unit + 1 != units.end(); ++unit) whole /= KiB;
  return whole < 10'000 ? fmt::format("{} {}", whole, *unit)
                        : three_digits(static_cast<double>(bytes), KiB, units);
}

std::string format_rate(double mb_per_s) { return three_digits(mb_per_s, 1000, {"MB/s", "GB/s", "TB/s"}); }

std::string format_bit_rate(double mb_per_s) {
  return three_digits(8 * mb_per_s, 1000, {"Mbit/s", "Gbit/s", "Tbit/s"});
}

std::string format_count(double count) {
  return std::string(trim(three_digits(count, 1000, {"", "k", "M", "G"})));
}

}  // namespace util
}  // namespace fabmark
