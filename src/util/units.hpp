#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "util/clock.hpp"

// Numbers as users type and read them. Each parser takes the whole text or throws a UsageError that quotes
// it.
namespace fabmark {
inline namespace util {

inline constexpr std::uint64_t KiB = 1024;
inline constexpr std::uint64_t MiB = KiB * KiB;
inline constexpr std::uint64_t GiB = KiB * MiB;
inline constexpr std::uint64_t TiB = KiB * GiB;

std::uint64_t parse_whole(std::string_view text, std::uint64_t min, std::uint64_t max);
double parse_real(std::string_view text, double min, double max);

/// "64", "4k", "4K", "4KB" or "4KiB", and likewise M, G and T: powers of 1024, up to 1 TiB.
std::uint64_t parse_bytes(std::string_view text);

/// "200M", "2.5G" or "9600", with "bit", "bit/s" or "bps" if you like: bit/s in powers of 1000, from 1 to
/// 10^15.
std::uint64_t parse_bit_rate(std::string_view text);

/// A positive number of seconds, such as "0.5", up to a year.
Duration parse_seconds(std::string_view text);

/// Exact, so that parse_bytes reads it back: 4096 is "4k" and 4097 is "4097".
std::string format_bytes(std::uint64_t bytes);

/// Rounded, as fabtests prints totals: "62k", "3.9m".
std::string format_bytes_rounded(std::uint64_t bytes);

/// With three digits and its unit: "0.312 us", "46.5 ms", "2.10 s".
std::string format_time(double microseconds);

/// With its unit, and three digits unless it is whole: "64 B", "16 KiB", "1.43 MiB".
std::string format_size(std::uint64_t bytes);

/// With three digits and its unit: "206 MB/s", "12.4 GB/s".
std::string format_rate(double mb_per_s);

/// The same in bits: "400 Mbit/s".
std::string format_bit_rate(double mb_per_s);

/// With three digits: "950", "12.5 k", "2.86 M".
std::string format_count(double count);

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t unit) {
  return value / unit + (value % unit != 0 ? 1 : 0);
}
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return divide_up(value, unit) * unit;
}

}  // namespace util
}  // namespace fabmark
