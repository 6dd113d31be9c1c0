#include "results/import/read_results.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "results/import/row_stream.hpp"
#include "util/encoding.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_size(const fs::path& path) {
  fail<UsageError>("{}: is larger than the limit of 1 GiB; compare it in parts", path.string());
}

bool may_hold_results(const fs::path& file) {
  constexpr std::array others{".md", ".html", ".xml", ".png", ".svg", ".pdf", ".err"};
  return std::find(others.begin(), others.end(), file.extension()) == others.end();
}

/// The limit is also checked while reading, because the size of a pipe is not known beforehand.
std::string contents_of(const fs::path& path) {
  if (fs::is_regular_file(path) && fs::file_size(path) > max_result_bytes) refuse_size(path);
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 64 * KiB> block; file.read(block.data(), block.size()).gcount() > 0;) {
    if (text.append(block.data(), static_cast<std::size_t>(file.gcount())).size() > max_result_bytes)
      refuse_size(path);
  }
  if (!file.eof()) fail<UsageError>("cannot read '{}': {}", path.string(), errno_text());
  return text;
}

void read_any_format(std::string_view text, RowStream& rows) {
  text = without_prefix(text, byte_order_mark);
  if (trim(text).empty()) fail<UsageError>("is empty");
  if (text.find('\0') != std::string_view::npos) {
    fail<UsageError>("is not a text file; unpack an archive, and save a workbook as CSV");
  }
  if (!read_json(text, rows) && !read_csv(text, rows)) read_tool_output(text, rows);
  rows.set_line(0);
  if (rows.empty()) {
    fail<UsageError>(
        "holds no results: expected rows under a CSV header with a column such as p50_us, mean_us or "
        "mb_per_s, fabmark's JSON, or the output of fabtests, fi_pingpong, OSU, IMB or nccl-tests");
  }
}

}  // namespace

std::vector<fs::path> result_files(const fs::path& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> files;
  std::uint64_t bytes = 0;
  for (auto entry = fs::recursive_directory_iterator(path); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && may_hold_results(entry->path())) {
      files.push_back(entry->path());
      bytes += entry->file_size();
      if (bytes > max_result_bytes) refuse_size(path);
    }
  }
  if (files.empty()) fail<UsageError>("{}: the folder holds no result files", path.string());
  std::sort(files.begin(), files.end());
  return files;
}

void read_result_file(const fs::path& path, const ResultSink& sink) {
  read_results(contents_of(path), path.string(), sink);
}

void read_results(std::string_view text, const std::string& name, const ResultSink& sink) {
  RowStream rows(name, sink);
  try {
    read_any_format(is_utf16(text) ? std::string_view(from_utf16(text)) : text, rows);
  } catch (const UsageError& error) {
    fail<UsageError>("{}: {}", rows.place(), error.what());
  }
}

}  // namespace fabmark::results
