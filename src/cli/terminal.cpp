#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include "cli/manual.hpp"

namespace fabmark::cli {
namespace {

constexpr std::size_t column_gap = 2;

/// Which columns of a table are shown, and how wide.
class TableLayout {
 public:
  TableLayout(const TextTable& table, const Terminal& terminal) : table_(table), terminal_(terminal) {
    constexpr std::size_t widest = 100;  // one very long name must not widen every line
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      std::size_t width = table.columns[i].title.size();
      for (const TextTable::Row& row : table.rows) width = std::clamp(row.cells[i].size(), width, widest);
      shown_.push_back({i, width});
    }
    if (terminal) fit();
  }

  std::string lines_of(const TextTable::Row& row, bool is_header) const {
    std::vector<std::string> lines(1);
    std::size_t start = 0;
    for (const auto& [index, width] : shown_) {
      const TextTable::Column& column = table_.columns[index];
      const std::string cell = printable(row.cells[index]);
      const std::string broken = terminal_ && column.wraps ? wrapped(cell, width) : cell + '\n';
      const Words pieces = split(broken, '\n');
      lines.resize(std::max(lines.size(), pieces.size() - 1), std::string(start, ' '));
      for (std::size_t i = 0; i < lines.size(); ++i) {
        const std::string_view piece = i < pieces.size() ? pieces[i] : "";
        lines[i] += column.holds_figures ? fmt::format("{:>{}}  ", piece, width)
                                         : fmt::format("{:<{}}  ", piece, width);
      }
      start += width + column_gap;
    }
    for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
    const std::size_t first_word = std::min(lines[0].find(' '), lines[0].size());
    std::string text = terminal_.painted(lines[0].substr(0, first_word), row.colour);
    text += joined(lines, "\n").substr(first_word) + '\n';
    if (below_ && !is_header && !row.cells[*below_].empty()) {
      const std::string indent(std::min<std::size_t>(shown_[0].width, 8) + 2 * column_gap, ' ');
      text += terminal_.lines(row.cells[*below_], indent, indent);
    }
    return text;
  }

 private:
  struct Shown {
    std::size_t index;
    std::size_t width;
  };

  bool fits() const {
    std::size_t width = 0;
    for (const Shown& each : shown_) width += each.width + column_gap;
    return width <= terminal_.width + column_gap;
  }

  void fit() {
    constexpr std::size_t narrowest = 12;
    if (!fits() && table_.moves_last_column && table_.columns.back().wraps) {
      below_ = shown_.back().index;
      shown_.pop_back();
    }
    for (std::size_t i = shown_.size(); i-- > 0 && !fits();) {
      if (table_.columns[i].is_optional) shown_.erase(shown_.begin() + static_cast<std::ptrdiff_t>(i));
    }
    const auto room_to_give = [this](const Shown& each) {
      return table_.columns[each.index].wraps ? each.width : 0;
    };
    while (!fits()) {
      Shown& widest = *std::ranges::max_element(shown_, {}, room_to_give);
      if (room_to_give(widest) <= narrowest) return;
      --widest.width;
    }
  }

  const TextTable& table_;
  const Terminal& terminal_;
  std::vector<Shown> shown_;
  std::optional<std::size_t> below_;
};

}  // namespace

Terminal Terminal::of_standard_output() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return {};
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return {size.ws_col, variable("NO_COLOR").empty() && variable("TERM") != "dumb"};
}

std::string Terminal::lines(std::string_view text, const std::string& first,
                            const std::string& others) const {
  return width > 0 ? wrapped(printable(text), width, first, others) : first + printable(text) + '\n';
}

std::string Terminal::painted(std::string_view text, Colour colour) const {
  if (!has_colours || colour == Colour::none) return std::string(text);
  return fmt::format("\033[{}m{}\033[0m", std::array{0, 31, 33, 32}.at(static_cast<std::size_t>(colour)),
                     text);
}

std::string TextTable::text(const Terminal& terminal) const {
  const TableLayout layout(*this, terminal);
  Row titles;
  for (const Column& column : columns) titles.cells.push_back(column.title);
  return layout.lines_of(titles, true) +
         joined(rows, "", [&](const Row& row) { return layout.lines_of(row, false); });
}

}  // namespace fabmark::cli
