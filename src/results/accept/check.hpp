#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "results/accept/flaw.hpp"
#include "results/accept/variables.hpp"
#include "results/schema/columns.hpp"
#include "util/clock.hpp"

// What a limits file says.
namespace fabmark::results {

/// The cell of a numeric column, or nothing if it is empty. An empty `streams` is 1.
std::optional<double> figure_in(const Result& row, const Column& column);

/// Any cell as text.
std::string cell_in(const Result& row, const Column& column);

/// In a pattern, * stands for any characters.
inline bool is_pattern(std::string_view value) { return value.find('*') != std::string_view::npos; }

/// One key of `where` or `forbid`: the cell is one of the values, or matches one that is a pattern.
struct Condition {
  const Column* column;
  std::vector<std::string> values;

  bool matches(const std::string& cell) const;
};

/// One key of `min` or `max`.
struct Limit {
  const Column* column;
  bool is_minimum;
  double value;
  double whole = 0;  ///< of a limit that is given as a share: what it is a share of
  bool is_in_bits = false;

  bool is_rate() const { return column->name.ends_with("mb_per_s"); }

  /// A figure of its column, in the unit that the limit was given in.
  std::string text_of(double figure) const;

  bool is_worse(double figure, double than) const { return is_minimum ? figure < than : figure > than; }
};

struct Check {
  std::size_t number = 0;  ///< its place in the file, from 1
  std::string name;
  std::string run;      ///< as it is written. Without one, the check judges the output of the one above
  std::string command;  ///< the same with its variables filled in, if it is to be run
  std::optional<Duration> timeout;
  std::vector<Condition> where;
  std::vector<Condition> forbid;
  std::set<Flaw> allowed;
  std::vector<Limit> limits;
};

struct LimitsFile {
  Variables variables;
  std::vector<Check> checks;
};

inline constexpr std::size_t max_checks = 10'000;

}  // namespace fabmark::results
