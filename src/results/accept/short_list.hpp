#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace fabmark::results {

/// The first few distinct texts of any number, for a note.
class ShortList {
 public:
  void add(std::string_view text) {
    if (texts_.size() <= most) texts_.emplace(text);
  }

  /// Sorted. The last is "..." if there were more.
  std::vector<std::string> items() const {
    std::vector<std::string> items(texts_.begin(), texts_.end());
    if (items.size() > most) items.back() = "...";
    return items;
  }

 private:
  static constexpr std::size_t most = 8;

  std::set<std::string> texts_;
};

}  // namespace fabmark::results
