#include "coll/select/table.hpp"

#include <set>
#include <span>

#include "topo/topology.hpp"

namespace fabmark::coll {
namespace {

SizeRange parse_size_range(std::string_view text) {
  const Words ends = split(text, '-');
  if (ends.size() != 2) fail<UsageError>("'{}' is not a range of sizes, such as 16k-1m or 0-inf", text);
  const SizeRange range{parse_bytes(ends[0]), ends[1] == "inf" ? SizeRange::unlimited : parse_bytes(ends[1])};
  if (range.from >= range.below)
    fail<UsageError>("'{}' holds no size, as a range stops before its end", text);
  return range;
}

void parse_choice(std::string_view name, std::string_view value, TuningRule& rule) {
  Choices& choices = rule.choices;
  if (name == "algorithm") {
    choices.algorithm = parse_name<Algorithm>(value);
  } else if (name == "direction") {
    choices.direction = parse_name<Direction>(value);
  } else if (name == "stores") {
    choices.stores = parse_name<Stores>(value);
  } else if (name == "path") {
    choices.private_path = parse_name<PrivatePath>(value);
  } else if (name == "tile") {
    choices.tile_bytes = parse_bytes(value);
    if (choices.tile_bytes == 0) fail<UsageError>("a tile holds at least one byte");
  } else if (name == "take") {
    if (value != "yes" && value != "no") fail<UsageError>("'{}' is not one of yes, no", value);
    rule.take = value == "yes";
  } else {
    fail<UsageError>("'{}' is not one of algorithm, direction, stores, path, tile, take", name);
  }
}

/// False if `word` is no name of this enum.
template <class Enum>
bool parse_condition(std::string_view word, std::optional<Enum>& condition) {
  if (std::ranges::count(names_of(Enum{}), word) == 0) return false;
  if (condition)
    fail<UsageError>("'{}' follows '{}': leave out both to match both", word, name_of(*condition));
  condition = parse_name<Enum>(word);
  return true;
}

TuningRule parse_rule(const Words& words, std::size_t line) {
  TuningRule rule{.collective = parse_name<Collective>(words[0]), .line = line};
  if (words.size() == 1) fail<UsageError>("a range of sizes, such as 16k-1m, must follow '{}'", words[0]);
  rule.sizes = parse_size_range(words[1]);
  std::set<std::string_view> names;
  for (const std::string_view word : std::span(words).subspan(2)) {
    if (parse_condition(word, rule.buffers) || parse_condition(word, rule.in_place)) continue;
    const Words sides = split(word, '=');
    if (sides.size() != 2) {
      fail<UsageError>("'{}' is not {}, {}, or a choice such as tile=64k, without blanks", word,
                       joined_names<BufferKind>(", "), joined_names<InPlace>(", "));
    }
    if (!names.insert(sides[0]).second) fail<UsageError>("'{}' is given twice", sides[0]);
    parse_choice(sides[0], sides[1], rule);
  }
  if (names.empty()) fail<UsageError>("the rule sets nothing: add a choice such as tile=64k");
  return rule;
}

std::string parse_topology(const Words& words) {
  if (words.size() != 2) fail<UsageError>("'topology' takes one word, such as 4,4 or any");
  return words[1] == TuningTable::any_topology ? std::string(words[1])
                                               : topo::Topology::parse(words[1]).nodes_and_sockets();
}

}  // namespace

std::string SizeRange::text() const {
  return fmt::format("{}-{}", format_bytes(from), below == unlimited ? "inf" : format_bytes(below));
}

std::string text_of(const Choices& choices) {
  std::string words;
  const auto add = [&](std::string_view name, std::string_view value) {
    append_word(words, fmt::format("{}={}", name, value));
  };
  if (choices.algorithm != Algorithm::automatic) add("algorithm", name_of(choices.algorithm));
  if (choices.direction) add("direction", name_of(*choices.direction));
  if (choices.private_path) add("path", name_of(*choices.private_path));
  if (choices.stores) add("stores", name_of(*choices.stores));
  if (choices.tile_bytes != 0) add("tile", format_bytes(choices.tile_bytes));
  return words;
}

std::string TuningRule::text() const {
  std::string set = text_of(choices);
  if (take) append_word(set, *take ? "take=yes" : "take=no");
  std::string words = fmt::format("{:<14} {:<9} {:<7} {:<12} {}", name_of(collective), sizes.text(),
                                  buffers ? name_of(*buffers) : "", in_place ? name_of(*in_place) : "",
                                  set.empty() ? "algorithm=auto" : set);
  append_item(words, "  # ", comment);
  return words;
}

TuningTable TuningTable::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) fail<UsageError>("it is not a text file");
  const std::string plain = lower_case(replaced(text, {{no_break_space, " "}, {"\r\n", "\n"}, {"\r", "\n"}}));
  TuningTable table{.topology = ""};
  std::size_t number = 0;
  for (const std::string_view line : split(plain, '\n')) try {
      ++number;
      const Words words = words_of(line.substr(0, line.find('#')));
      if (words.empty()) continue;
      if (words[0] != "topology") {
        table.rules.push_back(parse_rule(words, number));
      } else if (table.topology.empty()) {
        table.topology = parse_topology(words);
      } else {
        fail<UsageError>("'topology' is given twice");
      }
    } catch (const UsageError& error) {
      fail<UsageError>("line {}: {}", number, error.what());
    }
  if (table.topology.empty())
    fail<UsageError>(
        "it is cut off, or lacks the line that names its jobs, such as 'topology 4,4' or 'topology any'");
  return table;
}

/// The topology comes last, so that parse() refuses a file that is cut off.
std::string TuningTable::text() const {
  std::string lines;
  for (const TuningRule& rule : rules) lines += rule.text() + "\n";
  return fmt::format("{}topology {}\n", lines, topology);
}

const TuningRule* TuningTable::find(Collective collective, std::uint64_t bytes, BufferKind buffers,
                                    InPlace in_place) const {
  const auto found = std::ranges::find_if(rules, [&](const TuningRule& rule) {
    return rule.collective == collective && rule.sizes.from <= bytes && bytes < rule.sizes.below &&
           rule.buffers.value_or(buffers) == buffers && rule.in_place.value_or(in_place) == in_place;
  });
  return found == rules.end() ? nullptr : &*found;
}

}  // namespace fabmark::coll
