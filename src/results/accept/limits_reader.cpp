#include "results/accept/limits_reader.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "cli/manual.hpp"
#include "results/import/cells.hpp"
#include "results/schema/toml_reader.hpp"
#include "util/error.hpp"
#include "util/text_file.hpp"
#include "util/units.hpp"

namespace fabmark::results {
namespace {

const Column& column_named(std::string_view name) {
  if (const Column* column = find_column(name)) return *column;
  Words names;
  for (const Column& column : result_columns()) names.push_back(column.name);
  fail<UsageError>("unknown column '{}'{}", excerpt(name), cli::suggestion(name, names));
}

/// A bare number in a text is refused: "100" is as likely to mean Gbit/s, which would make a limit far too
/// low.
double rate_in_mb_per_s(std::string_view text) {
  if (to_number(text))
    fail<UsageError>("'{0}' needs a unit: {0}G for Gbit/s, {0}M for Mbit/s, or {0} MB/s", text);
  if (text.ends_with("MB/s")) return parse_real(trim(text.substr(0, text.size() - 4)), 0, 1e12);
  return static_cast<double>(parse_bit_rate(text)) / 8e6;
}

/// "5", "100G" for a rate, or "85% of" either.
Limit limit_from(std::string_view text, const Column& column, bool is_minimum) {
  std::optional<double> share;
  if (const auto whole = text_after(text, "% of ")) {
    share = parse_real(trim(text.substr(0, text.find('%'))), 0, 1e6) / 100;
    text = *whole;
  }
  Limit limit{&column, is_minimum};
  const double figure = limit.is_rate() ? rate_in_mb_per_s(text) : parse_real(text, 0, 1e18);
  limit.value = share.value_or(1) * figure;
  limit.whole = share ? figure : 0;
  limit.is_in_bits = limit.is_rate() && !text.ends_with("MB/s");
  return limit;
}

class LimitsReader : TomlReader {
 public:
  LimitsReader(const std::string& path, const Variables& given, bool will_run)
      : TomlReader(path), given_(given), will_run_(will_run) {}

  LimitsFile read() {
    parse(read_text_file(place.file, 16 * MiB), [this](const toml::table& root) { read_root(root); });
    return std::move(file_);
  }

 private:
  void read_root(const toml::table& root) {
    require_known_keys(root, {"variables", "check"});
    file_.variables = given_;
    for (const auto& [name, value] : entries_of(root.get("variables"), "variables")) {
      file_.variables.try_emplace(std::string(name), plain_text(*value));
      known_variables_.emplace(name);
    }
    const toml::node* checks = root.get("check");
    place.line = checks == nullptr ? 0 : checks->source().begin.line;
    if (checks == nullptr || !checks->is_array_of_tables())
      fail<UsageError>("expected checks, each under a line [[check]]");
    if (checks->as_array()->size() > max_checks)
      fail<UsageError>("has more than the limit of {} checks", max_checks);
    for (const toml::node& check : *checks->as_array()) file_.checks.push_back(read_check(*check.as_table()));

    place.line = 0;
    for (const auto& [name, value] : given_) {
      if (known_variables_.contains(name)) continue;
      fail<UsageError>("has no variable '{}' for --set; it has {}", name,
                       known_variables_.empty() ? "none" : joined(known_variables_, ", "));
    }
  }

  std::string text_with_variables(const toml::node& node) {
    std::string text = plain_text(node);
    for (const std::string_view name : variables_in(text)) known_variables_.emplace(name);
    return text;
  }

  std::string text_of(const toml::node& node) {
    return filled_in(text_with_variables(node), file_.variables);
  }

  /// A number is written as cell_in writes it, so that "16M" matches 16777216.
  std::string wanted_cell(const toml::node& node, const Column& column) {
    Result row;
    store_text(row, column.name, text_of(node));
    return cell_in(row, column);
  }

  Condition read_condition(const Entry& entry) {
    move_to(*entry.second);
    Condition condition{&column_named(entry.first)};
    for (const toml::node* value : values_of(*entry.second))
      condition.values.push_back(wanted_cell(*value, *condition.column));
    if (condition.values.empty()) fail<UsageError>("the list for {} is empty", entry.first);
    return condition;
  }

  Limit read_limit(const Entry& entry, bool is_minimum) {
    const std::string text = text_of(*entry.second);
    const Column& column = column_named(entry.first);
    if (column.holds_text()) fail<UsageError>("{} holds text, and can only be used in where", column.name);
    const Limit limit = entry.second->is_number() ? Limit{&column, is_minimum, *to_number(text)}
                                                  : limit_from(trim(text), column, is_minimum);
    if (!std::isfinite(limit.value)) fail<UsageError>("{} is no limit for {}", text, column.name);
    return limit;
  }

  Check read_check(const toml::table& table) {
    require_known_keys(table, {"name", "run", "timeout", "where", "forbid", "allow", "min", "max"});
    const std::size_t number = file_.checks.size() + 1;
    Check check{.number = number, .name = fmt::format("check {}", number)};
    if (const toml::node* name = table.get("name")) check.name = text_of(*name);
    if (check.name.empty()) fail<UsageError>("the name is empty");
    if (!names_.insert(check.name).second)
      fail<UsageError>("another check has the name '{}'", excerpt(check.name));
    if (const toml::node* run = table.get("run")) {
      check.run = text_with_variables(*run);
      if (trim(check.run).empty() || !run->is_string()) fail<UsageError>("run must be a command in quotes");
      if (will_run_) check.command = filled_in(check.run, file_.variables);
    }
    if (const toml::node* timeout = table.get("timeout")) {
      check.timeout = parse_seconds(text_of(*timeout));
      if (check.run.empty()) fail<UsageError>("a timeout needs a run in the same check");
    }
    for (const Entry& entry : entries_of(table.get("where"), "where"))
      check.where.push_back(read_condition(entry));
    for (const Entry& entry : entries_of(table.get("forbid"), "forbid"))
      check.forbid.push_back(read_condition(entry));
    if (const toml::node* allow = table.get("allow")) {
      for (const toml::node* flaw : values_of(*allow)) check.allowed.insert(parse_name<Flaw>(text_of(*flaw)));
    }
    for (const char* bound : {"min", "max"}) {
      for (const Entry& entry : entries_of(table.get(bound), bound))
        add_limit(check, read_limit(entry, std::string_view(bound) == "min"));
    }

    move_to(table);
    if (check.limits.empty()) fail<UsageError>("the check '{}' has no min or max", excerpt(check.name));
    if (will_run_ && file_.checks.empty() && check.run.empty())
      fail<UsageError>("the first check has no run; add one, or give files of results to judge");
    return check;
  }

  static void add_limit(Check& check, const Limit& limit) {
    for (const Limit& other : check.limits) {
      if (other.column == limit.column && other.is_minimum != limit.is_minimum && other.value > limit.value)
        fail<UsageError>("the max of {} is below its min", limit.column->name);
    }
    check.limits.push_back(limit);
  }

  const Variables& given_;
  bool will_run_;
  LimitsFile file_;
  std::set<std::string> known_variables_;  ///< set or used
  std::set<std::string> names_;
};

}  // namespace

LimitsFile read_limits(const std::string& path, const Variables& given, bool will_run) {
  return LimitsReader(path, given, will_run).read();
}

}  // namespace fabmark::results
