#include "results/accept/limits_writer.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "results/import/cells.hpp"
#include "results/schema/formats.hpp"
#include "util/units.hpp"

namespace fabmark::results {
namespace {

// TOML's basic strings are JSON's, so json_string writes every text here.

std::string condition_toml(const Condition& condition) {
  const Column& column = *condition.column;
  const auto value_toml = [&](const std::string& cell) {
    if (column.holds_text() || cell.empty()) return json_string(cell);
    const double number = *to_number(cell);
    const bool in_kib = column.name == "bytes" && number > 0 && number <= TiB && std::fmod(number, KiB) == 0;
    return in_kib ? json_string(format_bytes(static_cast<std::uint64_t>(number))) : cell;
  };
  const std::string values = joined(condition.values, ", ", value_toml);
  return fmt::format("{} = {}", column.name, condition.values.size() == 1 ? values : "[" + values + "]");
}

std::string limit_toml(const Limit& limit, double margin_percent) {
  const double outwards = limit.is_minimum ? -1 : 1;
  const double loosened = limit.value + outwards * std::abs(limit.value) * margin_percent / 100;
  std::string text = fmt::format("{:.5g}", loosened);
  if (limit.is_worse(limit.value, *to_number(text))) text = fmt::format("{}", loosened);
  return fmt::format("{} = {}", limit.column->name, *to_number(text));
}

std::string check_toml(const Check& check, double margin_percent) {
  std::string text = fmt::format("\n[[check]]\nname = {}\n", json_string(check.name));
  if (!check.run.empty()) text += fmt::format("run = {}\n", json_string(check.run));
  if (check.timeout) text += fmt::format("timeout = {}\n", in_seconds(*check.timeout));
  if (!check.where.empty())
    text += fmt::format("where = {{ {} }}\n", joined(check.where, ", ", condition_toml));
  if (!check.forbid.empty())
    text += fmt::format("forbid = {{ {} }}\n", joined(check.forbid, ", ", condition_toml));
  if (!check.allowed.empty())
    text += fmt::format("allow = [\"{}\"]\n", joined(check.allowed, "\", \"", name_of<Flaw>));
  for (const bool is_minimum : {true, false}) {
    std::string limits;
    for (const Limit& limit : check.limits) {
      if (limit.is_minimum == is_minimum) append_item(limits, ", ", limit_toml(limit, margin_percent));
    }
    if (!limits.empty()) text += fmt::format("{} = {{ {} }}\n", is_minimum ? "min" : "max", limits);
  }
  return text;
}

}  // namespace

std::string limits_toml(const LimitsFile& file, double margin_percent) {
  std::set<std::string_view> used;
  for (const Check& check : file.checks) {
    for (const std::string_view name : variables_in(check.run)) used.insert(name);
  }
  std::string variables;
  for (const auto& [name, value] : file.variables) {
    if (used.contains(name)) variables += fmt::format("{} = {}\n", name, json_string(value));
  }
  return fmt::format(
      "# For fabmark-accept. Each limit is the worst figure of a known good run, with a margin of "
      "{:g}%.\n{}{}",
      margin_percent, variables.empty() ? "" : "\n[variables]\n" + variables,
      joined(file.checks, "", [&](const Check& check) { return check_toml(check, margin_percent); }));
}

}  // namespace fabmark::results
