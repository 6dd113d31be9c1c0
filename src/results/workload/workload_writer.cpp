#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "results/schema/file_io.hpp"
#include "results/workload/workload.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace fabmark::results {
namespace {

std::string in_quotes(std::string_view text) {
  return fmt::format("\"{}\"", replaced(printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}}));
}

std::string toml_value(const Workload::Option& option) {
  const std::string& value = option.value;
  if (value.ends_with('\n'))
    return fmt::format("[[{}]]", replaced(trim(value), {{" ", ", "}, {"\n", "],\n          ["}}));
  if (option.key == "counts") return fmt::format("[{}]", replaced(value, {{",", ", "}}));
  return is_digits(value) || value == "true" || value == "false" ? value : in_quotes(value);
}

std::string microseconds_line(std::string_view key, double microseconds) {
  return fmt::format("{} = {:.4f}\n", key, microseconds);
}

std::string operation_text(const Workload::Operation& operation) {
  std::string text = "\n[[op]]\n";
  if (!operation.comment.empty()) text += fmt::format("# {}\n", operation.comment);
  text +=
      fmt::format("name = {}\ncollective = {}\n", in_quotes(operation.name), in_quotes(operation.collective));
  if (!operation.group.empty()) text += fmt::format("group = {}\n", in_quotes(operation.group));
  for (const Workload::Option& option : operation.options)
    text += fmt::format("{} = {}\n", replaced(option.key, {{"-", "_"}}), toml_value(option));
  text += fmt::format("repeat = {}\n", operation.repeat);
  if (operation.compute_us > 0) text += microseconds_line("compute_us", operation.compute_us);
  if (operation.async) text += "async = true\n";
  if (operation.transfer_us) text += microseconds_line("transfer_us", *operation.transfer_us);
  if (operation.waiting_us) text += microseconds_line("waiting_us", *operation.waiting_us);
  return text;
}

}  // namespace

std::string Workload::text() const {
  std::string text = fmt::format("{}\n", first_line);
  for (const std::string& comment : comments) text += fmt::format("# {}\n", printable(comment));
  text += fmt::format("ranks = {}\n", ranks);
  if (final_compute_us > 0) text += microseconds_line("final_compute_us", final_compute_us);
  if (profile) {
    text += fmt::format("\n[profile]\nprogram = {}\n", in_quotes(profile->program)) +
            microseconds_line("run_us", profile->run_us) +
            microseconds_line("point_to_point_us", profile->point_to_point_us) +
            microseconds_line("other_mpi_us", profile->other_mpi_us);
  }
  if (!groups.empty()) text += "\n[groups]\n";
  const auto list = [](const std::vector<int>& members) {
    return fmt::format("[{}]", fmt::join(members, ", "));
  };
  for (const auto& [name, partition] : groups)
    text += fmt::format("{} = [{}]\n", name, joined(partition, ", ", list));
  return text + joined(operations, "", operation_text);
}

WorkloadFile::WorkloadFile(const std::string& option, const std::string& path) : file_(option, path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent) || own_descriptor(path)) return;
  std::string start(Workload::first_line.size(), '\0');
  std::ifstream old(path);
  if (old.read(start.data(), std::ssize(start)).gcount() == 0 || start == Workload::first_line) return;
  fail<UsageError>(
      "{}: '{}' is no workload that fabmark wrote, and would be overwritten; name another file, or remove it "
      "first",
      option, path);
}

}  // namespace fabmark::results
