#include "results/schema/toml_reader.hpp"
#include "results/workload/workload.hpp"

namespace fabmark::results {
namespace {

constexpr std::uint64_t most_workload_ranks = 1 << 20;
constexpr std::uint64_t most_repeats = 1'000'000'000'000;
constexpr double most_microseconds = 1e13;  // 116 days

class WorkloadReader : TomlReader {
 public:
  explicit WorkloadReader(const std::string& file) : TomlReader(file), workload_{file} {}

  Workload read(std::string_view text) {
    parse(text, [this](const toml::table& root) { read_root(root); });
    return std::move(workload_);
  }

 private:
  using Operation = Workload::Operation;

  void read_root(const toml::table& root) {
    require_known_keys(root, {"ranks", "groups", "op", "final_compute_us", "profile"});
    place.line = 0;
    if (!root.contains("ranks"))
      fail<UsageError>("expected the number of ranks at the top, as in: ranks = 4");
    workload_.ranks = static_cast<int>(parse_whole(plain_text(*root.get("ranks")), 1, most_workload_ranks));
    workload_.ranks_line = place.line;
    workload_.final_compute_us = microseconds(root.get("final_compute_us"));
    if (const toml::node* profile = root.get("profile")) read_profile(*profile);
    for (const auto& [name, groups] : entries_of(root.get("groups"), "groups")) read_groups(name, *groups);

    const toml::node* operations = root.get("op");
    if (operations == nullptr) return;
    move_to(*operations);
    if (!operations->is_array_of_tables()) fail<UsageError>("expected operations, each under a line [[op]]");
    if (operations->as_array()->size() > Workload::most_operations)
      fail<UsageError>("has more than the limit of {} operations", Workload::most_operations);
    for (const toml::node& operation : *operations->as_array()) add(read_operation(operation));
  }

  double microseconds(const toml::node* node) {
    return node != nullptr ? parse_real(plain_text(*node), 0, most_microseconds) : 0;
  }

  void read_profile(const toml::node& node) {
    entries_of(&node, "profile");
    const toml::table& table = *node.as_table();
    require_known_keys(table, {"program", "run_us", "point_to_point_us", "other_mpi_us"});
    workload_.profile = {table["program"].value_or(""), microseconds(table.get("run_us")),
                         microseconds(table.get("point_to_point_us")),
                         microseconds(table.get("other_mpi_us"))};
  }

  void read_groups(std::string_view name, const toml::node& groups) {
    move_to(groups);
    if (workload_.groups.size() == Workload::most_groups)
      fail<UsageError>("has more than the limit of {} entries under [groups]", Workload::most_groups);
    if (!groups.is_homogeneous(toml::node_type::array) || !groups.is_array())
      fail<UsageError>("expected a list of groups, each a list of ranks: {} = [[0, 1], [2, 3]]",
                       excerpt(name));
    auto& partition = workload_.groups[std::string(name)];
    std::vector<bool> is_taken(workload_.ranks);
    for (const toml::node* group : values_of(groups)) {
      std::vector<int>& members = partition.emplace_back();
      for (const toml::node* member : values_of(*group)) {
        const auto rank = static_cast<int>(parse_whole(plain_text(*member), 0, workload_.ranks - 1));
        if (is_taken[rank]) fail<UsageError>("rank {} is in '{}' twice", rank, excerpt(name));
        is_taken[rank] = true;
        members.push_back(rank);
      }
      if (members.empty()) fail<UsageError>("a group of '{}' has no ranks", excerpt(name));
    }
  }

  std::string option_value(const toml::node& node) {
    move_to(node);
    const auto text = [this](const toml::node* value) { return plain_text(*value); };
    if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
    if (!node.is_array() || !node.is_homogeneous(toml::node_type::array))
      return joined(values_of(node), ",", text);
    return joined(values_of(node), "",
                  [&](const toml::node* row) { return joined(values_of(*row), " ", text) + "\n"; });
  }

  void read_key(Operation& operation, const std::string& key, const toml::node& value) {
    if (key == "name") {
      operation.name = plain_text(value);
      if (operation.name == "step") fail<UsageError>("'step' is the name of the row for the whole file");
    } else if (key == "collective") {
      operation.collective = plain_text(value);
    } else if (key == "group") {
      operation.group = plain_text(value);
      if (!workload_.groups.contains(operation.group))
        fail<UsageError>("there is no group '{}' under [groups]", excerpt(operation.group));
    } else if (key == "repeat") {
      operation.repeat = parse_whole(plain_text(value), 1, most_repeats);
    } else if (key == "compute-us") {
      operation.compute_us = microseconds(&value);
    } else if (key == "transfer-us") {
      operation.transfer_us = microseconds(&value);
    } else if (key == "waiting-us") {
      operation.waiting_us = microseconds(&value);
    } else if (key == "async") {
      move_to(value);
      if (!value.is_boolean()) fail<UsageError>("async is true or false, without quotes");
      operation.async = value.as_boolean()->get();
    } else {
      operation.options.push_back({key, option_value(value), value.source().begin.line});
    }
  }

  Operation read_operation(const toml::node& table) {
    Operation operation{.line = table.source().begin.line};
    for (const auto& [key, value] : entries_of(&table, "op"))
      read_key(operation, replaced(key, {{"_", "-"}}), *value);
    move_to(table);
    if (operation.collective.empty())
      fail<UsageError>("this operation has no collective, such as \"allreduce\"");
    if (operation.name.empty()) operation.name = operation.collective;
    return operation;
  }

  /// Operations of one name share a row, so they must be the same call.
  void add(Operation operation) {
    const auto [first, is_new] = first_of_name_.try_emplace(operation.name, workload_.operations.size());
    if (first_of_name_.size() > Workload::most_names)
      fail<UsageError>("has more than the limit of {} different names", Workload::most_names);
    if (!is_new) {
      const Operation& other = workload_.operations[first->second];
      if (other.collective != operation.collective || other.group != operation.group ||
          other.async != operation.async || !std::ranges::is_permutation(other.options, operation.options)) {
        fail<UsageError>("'{}' is the name of another call, in line {}: give each its own name",
                         excerpt(operation.name), other.line);
      }
    }
    workload_.operations.push_back(std::move(operation));
  }

  Workload workload_;
  std::map<std::string, std::size_t> first_of_name_;
};

}  // namespace

Workload Workload::parse(std::string_view text, const std::string& file) {
  return WorkloadReader(file).read(text);
}

}  // namespace fabmark::results
