#include <algorithm>
#include <memory>
#include <set>

#include "results/import/copies.hpp"
#include "results/import/read_results.hpp"
#include "results/import/samples_reader.hpp"

namespace fabmark::results {
namespace {

namespace fs = std::filesystem;

/// A file that is read several times. Only the text of a pipe is kept in between.
struct ResultFile {
  fs::path path;
  std::string occasion;
  std::shared_ptr<const std::string> piped_text;

  std::uint64_t size() { return fs::is_regular_file(path) ? fs::file_size(path) : text()->size(); }

  std::shared_ptr<const std::string> text() {
    if (piped_text) return piped_text;
    TextFile file(path);
    const auto read = std::make_shared<std::string>();
    FilePlace{path}.name_in_errors([&] { *read = file.read_all(max_result_bytes); });
    if (!fs::is_regular_file(path)) piped_text = read;
    return read;
  }
};

/// "pair-007" for "pair-007.txt" and its copies, which fabmark-ab recorded; otherwise "".
std::string pair_in_name(const fs::path& file) {
  constexpr std::string_view prefix = "pair-";
  const std::string name = file.filename();
  return name.starts_with(prefix) ? name.substr(0, name.find_first_of(". (", prefix.size())) : "";
}

/// Refuses too many rows before they have taken any memory. Rows are counted only in files that are large
/// enough and have enough lines or JSON objects to exceed the limit.
void require_few_enough_rows(std::vector<ResultFile>& files) {
  std::uint64_t bytes = 0;
  for (ResultFile& file : files) bytes += file.size();
  if (bytes < std::string_view("8,1\n").size() * max_result_rows) return;
  std::uint64_t most_rows = 0;
  for (ResultFile& file : files) {
    const auto text = file.text();
    for (const char start : {'\n', '{'}) {
      for (std::size_t at = 0; (at = text->find(start, at)) != std::string::npos; ++at) ++most_rows;
    }
  }
  if (most_rows <= max_result_rows) return;
  std::uint64_t count = 0;
  for (ResultFile& file : files) {
    RowStream rows(file.path, {});
    rows.count = count;
    read_rows(*file.text(), rows);
    count = rows.count;
  }
}

}  // namespace

void read_result_files(const std::vector<fs::path>& paths, const FileRowSink& sink,
                       const std::function<std::string(const fs::path&)>& date_of) {
  std::vector<ResultFile> files;
  files.reserve(paths.size());
  for (const fs::path& path : paths)
    files.push_back({path, pair_in_name(path) + (date_of ? date_of(path) : "")});
  // Of identical files, one whose name says when it was made is the original.
  std::ranges::stable_partition(files, [](const ResultFile& file) { return !file.occasion.empty(); });
  require_few_enough_rows(files);

  CopyFinder copies;
  for (ResultFile& file : files) {
    const auto text = file.text();
    if (!copies.begin_file(files.size() > 1 ? std::string_view(*text) : "", file.occasion)) continue;
    RowStream rows(file.path, [&](const Result& row) {
      if (rows.origin.form != Form::stored) return copies.add_printed_row(row, rows.origin);
      if (files.size() == 1 || copies.add_stored_row(row, rows.origin)) sink(row, file.path);
    });
    read_rows(*text, rows);
  }

  // Printed tables are parsed again, since keeping their rows would take far more memory than their text.
  const std::vector<std::vector<std::size_t>> kept = copies.tables_to_keep();
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (kept[i].empty()) continue;
    RowStream rows(files[i].path, [&](const Result& row) {
      if (std::ranges::binary_search(kept[i], rows.origin.table)) sink(row, files[i].path);
    });
    read_rows(*files[i].text(), rows);
  }
}

std::vector<std::string> without_copies(std::vector<std::string> paths) {
  std::set<std::string> seen;
  std::erase_if(paths, [&](const std::string& path) { return !seen.insert(path).second; });
  std::vector<fs::path> files;
  for (const std::string& path : paths) {
    if (fs::is_regular_file(path) && !is_samples_file(path)) files.emplace_back(path);
  }
  if (files.size() < 2) return paths;
  std::set<fs::path> copies(files.begin(), files.end());
  read_result_files(files, [&](const Result&, const fs::path& file) { copies.erase(file); });
  std::erase_if(paths, [&](const std::string& path) { return copies.contains(path); });
  return paths;
}

}  // namespace fabmark::results
