#include "results/accept/kept_run.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>

#include "util/error.hpp"

namespace fabmark::results {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view failure_ending = ".failed.err";
constexpr std::string_view unreadable_ending = ".txt.err";

/// Adds the failure that `file` records, if it is a KeptFiles::failure or a KeptFiles::unreadable.
void add_failure(const fs::path& file, std::map<fs::path, std::string>& failures) {
  const std::string name = file.filename();
  if (!is_digits(name.substr(0, name.find('-'))) || !fs::exists(file)) return;
  const fs::path out = file.parent_path() / (file.stem().stem().string() + ".txt");
  if (name.ends_with(failure_ending)) {
    std::string line;
    std::getline(std::ifstream(file), line);
    failures[out] = line.empty() ? "the command failed" : line;
  } else if (name.ends_with(unreadable_ending) && !fs::exists(out)) {
    failures.try_emplace(out, "the command printed no usable results");
  }
}

/// Those of a folder and below it, or that of the command which printed one file.
void add_failures(fs::path path, std::map<fs::path, std::string>& failures) {
  if (!fs::is_directory(path)) return add_failure(path.replace_extension(failure_ending), failures);
  for (auto entry = fs::recursive_directory_iterator(path); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) entry.disable_recursion_pending();
    add_failure(entry->path(), failures);
  }
}

}  // namespace

KeptFiles::KeptFiles(const fs::path& folder, const Check& check) {
  std::string name = check.name.substr(0, 40);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  const std::string stem = folder / fmt::format("{:02}-{}", check.number, name);
  out = stem + ".txt";
  err = stem + ".err";
  unreadable = stem + std::string(unreadable_ending);
  failure = stem + std::string(failure_ending);
}

fs::path make_output_folder(const std::optional<std::string>& wanted, std::span<const Check> checks) {
  std::string folder = wanted ? *wanted : (fs::temp_directory_path() / "fabmark-accept-XXXXXX").string();
  if (!wanted && mkdtemp(folder.data()) == nullptr)
    fail<UsageError>("cannot make '{}': {}", folder, errno_text());
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail<UsageError>("--out: cannot make '{}': {}", folder, error.message());
  for (const Check& check : checks) {
    const auto [out, err, unreadable, failure] = KeptFiles(folder, check);
    if (fs::exists(out) || fs::exists(err) || fs::exists(unreadable) || fs::exists(failure))
      fail<UsageError>("--out: '{}' holds earlier results; name a new folder", folder);
  }
  return folder;
}

StoredResults::StoredResults(const std::vector<std::string>& paths) : name(joined(paths, ", ")) {
  for (const fs::path path : paths) {
    const std::size_t earlier_failures = failures.size();
    add_failures(path, failures);
    try {
      std::ranges::copy(result_files(path), std::back_inserter(files));
    } catch (const UsageError&) {
      if (failures.size() == earlier_failures) throw;  // a run in which every command failed has no results
    }
  }
}

void StoredResults::read(std::vector<fs::path> some, const ResultSink& sink) const {
  const auto failed =
      std::ranges::stable_partition(some, [&](auto& file) { return !failures.contains(file); });
  read_result_files({some.begin(), failed.begin()}, [&](const Result& row, const fs::path&) { sink(row); });
  for (const fs::path& file : failed) try {
      read_result_file(file, sink);
    } catch (const UsageError&) {
      // The failure of its command is reported instead.
    }
}

void StoredResults::give_to(Acceptance& acceptance) const {
  std::multimap<fs::path, fs::path> by_name;
  for (const fs::path& file : files) by_name.emplace(file.filename(), file);
  std::map<fs::path, CheckVerdict*> check_of;
  for (const std::span<CheckVerdict> checks : acceptance.commands()) {
    for (CheckVerdict& check : checks) check_of[KeptFiles("", check.check()).out] = &check;
    std::vector<fs::path> own;
    while (const auto file = by_name.extract(KeptFiles("", checks.front().check()).out))
      own.push_back(file.mapped());
    acceptance.judge(checks, [&](const ResultSink& sink) { read(own, sink); });
  }
  std::vector<fs::path> others = files;
  std::erase_if(others, [&](const fs::path& file) { return !by_name.contains(file.filename()); });
  acceptance.judge(acceptance.checks(), [&](const ResultSink& sink) { read(others, sink); });
  for (const auto& [out, failure] : failures) {
    if (const auto known = check_of.find(out.filename()); known != check_of.end()) {
      known->second->add_error(failure);
    } else {
      acceptance.add_failure(fs::path(out).replace_extension(), failure);
    }
  }
}

}  // namespace fabmark::results
