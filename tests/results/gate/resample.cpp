#include <algorithm>

#include "cli/main.hpp"
#include "resampling.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  return cli::run_program(argc, argv, [](cli::CommandLine& command_line) {
    command_line.describe(
        "Prints, as cells of a table, how runs of fabmark-ab end with resampled launches: the share of FAIL, "
        "of "
        "PASS and of inconclusive, then the median and the 95th percentile of their pairs and of their "
        "seconds.",
        {"gate_resample launches.csv --launch-time 4.4 --slowdown 1.2"});
    test::Resampling resampling{std::chrono::seconds(1)};
    std::string path;
    std::size_t runs = 500;
    command_line.text("launches", "FILE", path, "The launches of one command, in their order");
    command_line.seconds("--launch-time", resampling.launch_time, "What each took");
    command_line.real("--slowdown", resampling.slowdown, 0, 100, "The ratio of one row");
    command_line.flag("--any-two", "Pair any two launches, and not only neighbours");
    command_line.whole("--pairs", resampling.limits.pairs, 1, 1000, "As in fabmark-ab");
    command_line.whole("--runs", runs, 1, 100'000, "Runs to simulate");
    command_line.parse();
    resampling.neighbours = !command_line.given("--any-two");

    const test::Recording recording = test::read_recording(path);
    if (recording.size() < 2) fail<UsageError>("'{}' has only one launch", path);
    std::mt19937 random(1);
    std::array<double, 3> ends{};
    std::vector<std::size_t> pairs;
    while (pairs.size() < runs) {
      const auto [comparison, count] = resampling.run(recording, random);
      ++ends[comparison.failed() ? 0 : (comparison.inconclusive() ? 2 : 1)];
      pairs.push_back(count);
    }
    std::ranges::sort(pairs);
    for (const double count : ends) fmt::print(" {:.1f}% |", 100 * count / static_cast<double>(runs));
    const std::size_t median = pairs[runs / 2];
    const std::size_t long_run = pairs[runs * 95 / 100];
    fmt::print(" {} ({}) | {:.0f} ({:.0f}) |\n", median, long_run,
               in_seconds(resampling.launch_time * 2 * median),
               in_seconds(resampling.launch_time * 2 * long_run));
    return ExitStatus::success;
  });
}
