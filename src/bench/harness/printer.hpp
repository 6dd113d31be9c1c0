#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/schema/table.hpp"

namespace fabmark::bench {

/// Who gets a remark. A terminal shows fewer columns than a log, and so needs other words to explain them.
enum class Audience { all, screen, log };

/// How a terminal shows a program's rows.
struct ScreenLayout {
  /// If there are any, each size gets one line with a column for each of these back ends.
  std::vector<std::string> backends;
  std::size_t name_width = 0;  ///< if set, such a line begins with its `variant` in place of its size
  bool has_limits = false;
};

/// Makes the lines that people read. They may hold colours, but no other control characters.
class Printer {
 public:
  virtual ~Printer() = default;

  virtual void begin(const results::Table& table, const ScreenLayout& layout) = 0;
  virtual std::string remark(std::string_view text, Audience audience) = 0;
  virtual std::string row(results::Result row) = 0;

  /// After the last row of a run that has ended well.
  virtual std::string conclusion() { return ""; }
};

}  // namespace fabmark::bench
