#pragma once

#include <toml++/toml.h>

#include <algorithm>
#include <string>
#include <vector>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/text_file.hpp"

namespace fabmark::results {

/// The base of the readers of TOML files. It follows the line that is being read, so that errors name it.
class TomlReader {
 protected:
  using Entry = std::pair<std::string_view, const toml::node*>;

  explicit TomlReader(std::string file) : place{std::move(file)} {}

  /// Parses `text`, and gives its root to `read`.
  void parse(std::string_view text, const std::function<void(const toml::table&)>& read) {
    place.name_in_errors([&] {
      try {
        read(toml::parse(text));
      } catch (const toml::parse_error& error) {
        place.line = error.source().begin.line;
        fail<UsageError>("not valid TOML: {}", error.description());
      }
    });
  }

  void move_to(const toml::node& node) { place.line = node.source().begin.line; }

  /// The values of a list, or a single value.
  static std::vector<const toml::node*> values_of(const toml::node& node) {
    if (!node.is_array()) return {&node};
    std::vector<const toml::node*> values;
    for (const toml::node& value : *node.as_array()) values.push_back(&value);
    return values;
  }

  /// In the file's order, which toml++ does not keep.
  std::vector<Entry> entries_of(const toml::node* table, std::string_view name) {
    std::vector<Entry> entries;
    if (table == nullptr) return entries;
    move_to(*table);
    if (!table->is_table()) fail<UsageError>("{0} must be a table: {0} = {{ NAME = VALUE }}", name);
    for (const auto& [key, value] : *table->as_table()) entries.emplace_back(key.str(), &value);
    std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
      return a.second->source().begin < b.second->source().begin;
    });
    return entries;
  }

  void require_known_keys(const toml::table& table, const Words& known) {
    for (const auto& [key, value] : entries_of(&table, "")) {
      move_to(*value);
      if (std::ranges::count(known, key) == 0)
        fail<UsageError>("unknown key '{}'; expected {}", excerpt(key), joined(known, ", "));
    }
  }

  std::string plain_text(const toml::node& node) {
    move_to(node);
    if (node.is_string()) return node.as_string()->get();
    if (node.is_integer()) return std::to_string(node.as_integer()->get());
    if (node.is_floating_point()) return fmt::format("{}", node.as_floating_point()->get());
    fail<UsageError>("expected a number, or a text in quotes");
  }

  FilePlace place;
};

}  // namespace fabmark::results
