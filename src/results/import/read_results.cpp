#include "results/import/read_results.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "results/import/row_stream.hpp"
#include "results/import/samples_reader.hpp"
#include "results/workload/profile_rows.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view samples_are_no_results =
    "holds the single samples of --samples, not results: compare the file of --csv. fabmark-report draws "
    "samples, if they are in a regular file";

bool may_hold_results(const fs::path& file) {
  constexpr std::array others{".md", ".html", ".xml", ".png", ".svg", ".pdf", ".err"};
  return std::ranges::find(others, file.extension()) == others.end();
}

void read_profile(std::string_view text, RowStream& rows) {
  for (Result& row : profile_rows(Workload::parse(text, "its workload"))) rows.add(std::move(row));
}

void read_any_format(std::string_view text, RowStream& rows) {
  if (trim(text).empty()) fail<UsageError>("is empty");
  if (holds_samples(text)) throw UsageError(std::string(samples_are_no_results));
  if (is_workload(text)) return read_profile(text, rows);
  if (!read_json(text, rows) && !read_csv(text, rows)) read_tool_output(text, rows);
  rows.place.line = 0;
  if (rows.count == 0) {
    fail<UsageError>(
        "holds no results: expected rows under a CSV header with a column such as p50_us, mean_us or "
        "mb_per_s, fabmark's JSON, or the output of fabtests, fi_pingpong, OSU, IMB, nccl-tests, perftest, "
        "ucx_perftest or iperf3 --json");
  }
}

void read_whole_file(TextFile file, const std::string& name, const ResultSink& sink) {
  RowStream rows(name, sink);
  std::string text;
  rows.place.name_in_errors([&] { text = file.read_all(max_result_bytes); });
  read_rows(text, rows);
}

}  // namespace

void read_rows(std::string_view text, RowStream& rows) {
  rows.place.name_in_errors([&] { read_any_format(text, rows); });
}

InputFiles input_files(const fs::path& path) {
  InputFiles files;
  const auto add = [&](const fs::path& file) {
    (is_samples_file(file) ? files.samples : files.results).push_back(file);
  };
  if (!fs::is_directory(path)) return add(path), files;
  for (auto entry = fs::recursive_directory_iterator(path); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && may_hold_results(entry->path())) {
      add(entry->path());
    }
  }
  if (files.results.empty() && files.samples.empty())
    fail<UsageError>("{}: the folder holds no result files", path.string());
  std::ranges::sort(files.results);
  std::ranges::sort(files.samples);
  return files;
}

std::vector<fs::path> result_files(const fs::path& path) {
  const InputFiles files = input_files(path);
  if (files.results.empty()) fail<UsageError>("{}: {}", files.samples[0].string(), samples_are_no_results);
  std::uint64_t bytes = 0;
  for (const fs::path& file : files.results) bytes += fs::is_regular_file(file) ? fs::file_size(file) : 0;
  if (bytes > max_result_bytes)
    fail<UsageError>("{}: is larger than the limit of 1 GiB; compare it in parts", path.string());
  return files.results;
}

void read_result_file(const fs::path& path, const ResultSink& sink) {
  read_whole_file(TextFile(path), path, sink);
}

void read_results(std::string_view bytes, const std::string& name, const ResultSink& sink) {
  read_whole_file(TextFile(std::make_unique<std::istringstream>(std::string(bytes))), name, sink);
}

}  // namespace fabmark::results
