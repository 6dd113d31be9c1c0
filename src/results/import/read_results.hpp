#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "results/schema/result.hpp"
#include "util/units.hpp"

// Results from fabmark's CSV, JSON, YAML and table, and from the output of fabtests, fi_pingpong, OSU, IMB,
// nccl-tests, perftest, ucx_perftest and iperf3. The format is recognised from the contents. Errors are
// UsageErrors with file and line.
namespace fabmark::results {

/// The limits for one file, or for all the files of one folder.
inline constexpr std::uint64_t max_result_bytes = GiB;
inline constexpr std::uint64_t max_result_rows = 3'000'000;

/// Gets each row in turn. Every row has a `run_id`, made up where the file has none.
using ResultSink = std::function<void(const Result&)>;

struct InputFiles {
  std::vector<std::filesystem::path> results;
  std::vector<std::filesystem::path> samples;  ///< as --samples writes them
};

/// The path itself, or the files in a folder and below it, except hidden files, pictures and documents.
InputFiles input_files(const std::filesystem::path& path);

/// Those of them that are not samples. Throws if there are none.
std::vector<std::filesystem::path> result_files(const std::filesystem::path& path);

/// Gets each row in turn, with its file.
using FileRowSink = std::function<void(const Result&, const std::filesystem::path&)>;

/// Reads a set of files, in which a launch that is kept twice counts once: as an identical copy, under one
/// run_id in two files, or as both a file of results and a printed table. Files with equal contents are
/// different launches only if fabmark-ab gave them different numbers, or `date_of` gives them different
/// dates. The rows of CSV and of fabmark's JSON come first.
void read_result_files(const std::vector<std::filesystem::path>& paths, const FileRowSink& sink,
                       const std::function<std::string(const std::filesystem::path&)>& date_of = {});

/// `paths` without those given twice, and without files of results that only repeat another of them.
std::vector<std::string> without_copies(std::vector<std::string> paths);

/// Every row of one file.
void read_result_file(const std::filesystem::path& path, const ResultSink& sink);

/// The same for a file's contents. `name` stands for the file in messages.
void read_results(std::string_view bytes, const std::string& name, const ResultSink& sink);

}  // namespace fabmark::results
