#include "bench/apps/application.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "results/schema/file_io.hpp"
#include "util/memory.hpp"

namespace fabmark::bench {

void add_options(CommandLine& command_line, ApplicationOptions& options) {
  GeneratorOptions& generator = options.generator;
  command_line.section("Data");
  command_line.value("--data", "FILE", "LIBSVM text, readable by every rank (default: generated rows)",
                     [&](std::string_view given) {
                       for (const char* name : {"--rows", "--features", "--density", "--classes"}) {
                         if (command_line.given(name))
                           fail<UsageError>("give either this or {}, which is for generated rows", name);
                       }
                       options.data = given;
                     });
  command_line.whole("--rows", generator.rows, 1, 100'000'000'000,
                     fmt::format("Generated rows (default {})", generator.rows));
  command_line.whole("--features", generator.features, 1, max_feature_index,
                     fmt::format("Features of a generated row (default {})", generator.features));
  command_line.real(
      "--density", generator.density, 0, 1,
      fmt::format("The fraction of a row's features that are not zero, at least one (default {})",
                  generator.density));
  command_line.whole(
      "--classes", generator.classes, 1, max_classes,
      fmt::format("Centres that the generated rows lie around (default {})", generator.classes));
  command_line.whole("--seed", generator.seed, 0, UINT64_MAX,
                     fmt::format("Seed of all random choices (default {})", generator.seed));
  command_line.section("Collective");
  add_options(command_line, options.backends);
  add_options(command_line, options.job);
}

Dataset read_dataset(Job& job, const std::string& path, Labels labels) {
  job.set_phase("reading " + path);
  require_memory_on_each_rank(job, estimate_libsvm(path, shard_of(job)).bytes(),
                              fmt::format("the rows of '{}'", path));
  Dataset data;
  job.bootstrap().together([&] { data = read_libsvm(path, shard_of(job), labels); });
  const std::string name = fmt::format("the size of '{}'", path);
  const std::array terms{bootstrap::OptionValue{name, describe_size(data)}};
  job.bootstrap().require_same(terms);
  job.set_phase("set-up");
  return data;
}

Dataset load_dataset(Job& job, const ApplicationOptions& options, Labels labels) {
  if (options.data) return read_dataset(job, *options.data, labels);
  const GeneratorOptions& generator = options.generator;
  const std::uint64_t rows = divide_up(generator.rows, job.size());
  const std::uint64_t row_bytes = ShardSize{.rows = 1, .entries = generator.non_zeros_per_row()}.bytes();
  require_memory_on_each_rank(job, std::min(rows, UINT64_MAX / row_bytes) * row_bytes, "the generated rows");
  return generate_dataset(generator, shard_of(job));
}

std::string describe_size(const Dataset& data) {
  return fmt::format("rows={} features={}", data.total_rows, data.matrix.columns);
}

void require_memory_on_each_rank(Job& job, std::uint64_t bytes, std::string_view purpose) {
  const auto ranks = static_cast<std::uint64_t>(job.context().placement().machine_ranks);
  job.bootstrap().together([&] { require_memory(std::min(bytes, UINT64_MAX / ranks) * ranks, purpose); });
}

LabelFile::LabelFile(Job& job, const std::string& option, const std::optional<std::string>& path,
                     const ApplicationOptions& options, const std::optional<std::string>& other_input)
    : job_(job), wanted_(path.has_value()) {
  job.bootstrap().together([&] {
    if (job.rank() != 0) return;
    const OutputOptions& output = options.job.output;
    const std::vector<std::pair<std::string, std::optional<std::string>>> files{
        {option, path},           {"--csv", output.csv},
        {"--json", output.json},  {"--samples", output.samples},
        {"--data", options.data}, {"--test", other_input}};
    for (std::size_t i = 0; i < 4; ++i) {  // each output against the files after it
      const auto& [name, file] = files[i];
      for (const auto& [other_name, other] : std::span(files).subspan(i + 1)) {
        if (file && other && (file == other || results::same_file(*file, *other)))
          fail<UsageError>("{} and {} name the same file, '{}'", name, other_name, *file);
      }
    }
    if (path == "-") fail<UsageError>("{} needs a file: standard output carries the results", option);
    if (!path) return;
    file_.emplace(option, *path);
    on_end_ = job.watchdog().on_end([this] { file_->discard(); });
  });
}

void LabelFile::write(std::span<const double> own, std::size_t total_rows) {
  if (!wanted_) return;
  job_.set_phase("writing the labels");
  // Labels are gathered in pieces, so that no rank holds all of them. Each piece is an allreduce of their
  // bits, in which all ranks but the row's owner contribute zero.
  const Shard shard = shard_of(job_);
  std::vector<std::int64_t> bits;
  for (std::size_t first = 0; first < total_rows; first += bits.size()) {
    bits.assign(std::min<std::size_t>(total_rows - first, 65536), 0);
    for (std::size_t i = 0; i < bits.size(); ++i) {
      if (shard.owns(first + i)) bits[i] = std::bit_cast<std::int64_t>(own[shard.round_of(first + i)]);
    }
    job_.bootstrap().reduce(bits, MPI_SUM);
    if (!file_) continue;
    std::string lines;
    for (const std::int64_t number : bits) lines += fmt::format("{}\n", std::bit_cast<double>(number));
    file_->write_part(lines);
  }
  if (file_) file_->finish();
}

}  // namespace fabmark::bench
