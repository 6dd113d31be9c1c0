#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <set>

#include "bench/apps/dataset.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/text_file.hpp"
#include "util/units.hpp"

namespace fabmark::bench {
namespace {

/// Sums of squares of such values stay far from overflow.
constexpr double max_magnitude = 1e100;

/// Room for ten million entries in one row.
constexpr std::size_t longest_libsvm_line = 256 * MiB;

/// Removes the next word from `text`. Empty at the end.
std::string_view take_word(std::string_view& text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  const auto first = std::find_if_not(text.begin(), text.end(), is_blank);
  const auto last = std::find_if(first, text.end(), is_blank);
  text = {last, text.end()};
  return {first, last};
}

/// Short enough for a message, with anything invisible spelled out.
std::string shown(std::string_view word) {
  constexpr std::size_t longest = 40;
  std::string text = "'";
  for (const char c : word.substr(0, longest)) {
    text +=
        c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02X}", static_cast<unsigned char>(c));
  }
  return text + (word.size() > longest ? "...'" : "'");
}

double real_from(std::string_view word, std::string_view role) {
  const std::string_view digits = word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word;
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc{} || end != digits.data() + digits.size() || !(std::abs(value) <= max_magnitude)) {
    const bool has_comma = word.find(',') != std::string_view::npos;
    fail<UsageError>(
        "the {} {} is not a number within +-{}{}", role, shown(word), max_magnitude,
        has_comma ? "; a line has one label, decimal points, and spaces between its entries" : "");
  }
  return value + 0.0;  // the label -0 is the label 0
}

int index_from(std::string_view word) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), index);
  if (error != std::errc{} || end != word.data() + word.size() || index > max_feature_index) {
    fail<UsageError>("the feature index {} is not a whole number from 0 to {}", shown(word),
                     max_feature_index);
  }
  return static_cast<int>(index);
}

double take_label(std::string_view& line) {
  const std::string_view word = take_word(line);
  if (text_after(word, ":"))
    fail<UsageError>("the line starts with {}, where its label should be", shown(word));
  return real_from(word, "label");
}

/// Skips "1", "1,2" or "1, 2". They must still be numbers, or a title line would be read as an empty row.
double skip_labels(std::string_view& line) {
  std::string_view rest = line;
  for (std::string_view word = take_word(rest); !word.empty() && !text_after(word, ":");
       word = take_word(rest)) {
    for (const std::string_view label : split(word, ',')) {
      if (!label.empty()) real_from(label, "label");
    }
    line = rest;
    if (!word.ends_with(',')) break;
  }
  return 0;
}

class LibsvmReader {
 public:
  LibsvmReader(Shard shard, Labels labels, ShardSize expected) : shard_(shard), labels_(labels) {
    // Reserve generously: a reallocation briefly doubles the memory, while untouched pages cost nothing.
    data_.matrix.indices.reserve(expected.entries + expected.entries / 8);
    data_.matrix.values.reserve(data_.matrix.indices.capacity());
  }

  void add_line(std::string_view line) {
    line = line.substr(0, line.find('#'));
    if (trim(line).empty()) return;
    const double label = labels_ == Labels::one ? take_label(line) : skip_labels(line);
    read_entries(line);
    has_entries_ = has_entries_ || !entries_.empty();

    if (classes_.size() <= max_classes) classes_.insert(label);
    const bool own = shard_.owns(data_.total_rows++);
    for (const auto& [index, value] : entries_) {
      if (value == 0) continue;
      if (index >= std::ssize(seen_)) seen_.resize(index + 1);
      if (!seen_[index]) features_.push_back(index);
      seen_[index] = true;
      if (own) data_.matrix.add(index, value);
    }
    if (!own) return;
    data_.matrix.end_row();
    data_.labels.push_back(label);
  }

  bool has_entries() const { return has_entries_; }

  Dataset finish() {
    std::ranges::sort(features_);
    data_.use_features(features_);
    data_.classes.assign(classes_.begin(), classes_.end());
    return std::move(data_);
  }

 private:
  void read_entries(std::string_view line) {
    entries_.clear();
    for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
      if (word.starts_with("qid:")) continue;
      const std::size_t colon = word.find(':');
      if (colon == std::string_view::npos) fail<UsageError>("{} is not INDEX:VALUE", shown(word));
      entries_.emplace_back(index_from(word.substr(0, colon)), real_from(word.substr(colon + 1), "value"));
    }
    if (!std::ranges::is_sorted(entries_)) std::ranges::sort(entries_);
    const auto twice = std::ranges::adjacent_find(entries_, {}, &std::pair<int, double>::first);
    if (twice != entries_.end()) fail<UsageError>("the feature index {} is given twice", twice->first);
  }

  Shard shard_;
  Labels labels_;
  bool has_entries_ = false;
  Dataset data_;
  std::set<double> classes_;
  std::vector<bool> seen_;  // by feature index
  std::vector<int> features_;
  std::vector<std::pair<int, double>> entries_;
};

}  // namespace

ShardSize estimate_libsvm(const std::string& path, Shard shard) {
  constexpr std::uint64_t most_samples = 256;
  constexpr std::uint64_t sample_bytes = 16 * KiB;
  std::error_code no_size;
  const std::uint64_t size = std::filesystem::file_size(path, no_size);
  if (no_size || size == 0) return {};

  const std::uint64_t stretch = std::max(divide_up(size, most_samples), sample_bytes);
  std::ifstream file(path, std::ios::binary);
  std::string sample(sample_bytes, '\0');
  std::uint64_t rows = 0;
  std::uint64_t entries = 0;
  for (std::uint64_t start = 0; start < size; start += stretch) {
    file.seekg(static_cast<std::streamoff>(start)).read(sample.data(), std::ssize(sample));
    const auto count = [&](char c) { return std::count(sample.begin(), sample.begin() + file.gcount(), c); };
    rows += std::max(count('\n'), count('\r')) * stretch / sample_bytes;
    entries += count(':') * stretch / sample_bytes;
  }
  return {divide_up(rows, shard.ranks), divide_up(entries, shard.ranks)};
}

Dataset read_libsvm(const std::string& path, Shard shard, Labels labels) {
  const auto status = std::filesystem::status(path);
  if (std::filesystem::is_directory(status)) fail<UsageError>("cannot read '{}': it is a folder", path);
  if (shard.ranks > 1 && std::filesystem::is_other(status)) {
    fail<UsageError>("'{}' is a pipe or a device, but every rank has to read it all: give a file", path);
  }
  TextFile file(path);
  LibsvmReader reader(shard, labels, estimate_libsvm(path, shard));
  FilePlace place{path, 1};
  place.name_in_errors([&] {
    for (Lines lines(file, longest_libsvm_line); const auto line = lines.next(); ++place.line)
      reader.add_line(line->text);
  });
  Dataset data = reader.finish();
  if (data.total_rows == 0) fail<UsageError>("'{}' has no rows", path);
  // A table of numbers between commas would otherwise pass for rows of labels alone.
  if (labels == Labels::ignored && !reader.has_entries())
    fail<UsageError>("'{}' has no INDEX:VALUE entries, so it is not LIBSVM text", path);
  return data;
}

}  // namespace fabmark::bench
