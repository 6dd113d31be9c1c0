#include "bench/tune/schedule.hpp"

#include <algorithm>

#include "bench/coll/sweep.hpp"

namespace fabmark::bench {
namespace {

/// It is on standard output, since Open MPI gives a rank no terminal for standard error.
class ProgressBar {
 public:
  ProgressBar(Reporter* reporter, std::size_t turns) : reporter_(reporter), turns_(turns) {}

  void show(std::size_t done, std::string_view doing) const {
    constexpr std::size_t width = 30;
    replace_line(fmt::format("[{:<{}}] {:>2}% {}", std::string(done * width / turns_, '#'), width,
                             done * 100 / turns_, doing));
  }
  void clear() const { replace_line(""); }

 private:
  void replace_line(std::string_view text) const {
    if (reporter_ != nullptr) reporter_->show_status(text);
  }

  Reporter* reporter_;
  std::size_t turns_;
};

struct Turn {
  std::size_t search;
  SizeClass sizes;
};

std::vector<Turn> turns_by_size(const std::vector<Search>& searches) {
  std::vector<Turn> turns;
  for (std::size_t i = 0; i < searches.size(); ++i) {
    for (const SizeClass& sizes :
         size_classes(sizes_to_measure(searches[i].options, searches[i].group->communicator.size())))
      turns.push_back({i, sizes});
  }
  std::ranges::stable_sort(turns, {}, [](const Turn& turn) { return turn.sizes.size.bytes; });
  return turns;
}

/// Foresees a search's time at its next size from the last two: a fixed part, and one that grows with the
/// size.
class Forecast {
 public:
  void add(std::size_t bytes, double seconds) {
    // At small sizes the difference is only noise.
    if (bytes >= 64 * KiB)
      seconds_per_byte_ = std::max(seconds - seconds_, 0.0) / static_cast<double>(bytes - bytes_);
    bytes_ = bytes;
    seconds_ = seconds;
  }
  double seconds_for(std::size_t bytes) const {
    return seconds_ + seconds_per_byte_ * static_cast<double>(bytes - bytes_);
  }

 private:
  std::size_t bytes_ = 0;
  double seconds_ = 0;
  double seconds_per_byte_ = 0;
};

/// For twice the size, up to which a winner is tried.
bool has_memory(Job& job, const CollectiveOptions& options, Size size) try {
  require_memory_for_largest(job, options, {{2 * size.count, 2 * size.bytes}});
  return true;
} catch (const OutOfMemory&) {
  return false;
}

}  // namespace

std::string run_searches(Job& job, const std::vector<Search>& searches, Duration limit) {
  std::vector<Turn> turns;
  job.bootstrap().together([&] { turns = turns_by_size(searches); });
  const ProgressBar bar(job.reporter(), turns.size());
  const Clock::time_point end = Clock::now() + limit;
  std::vector<Forecast> forecasts(searches.size());
  std::vector<bool> stopped(searches.size());
  std::size_t left_out = 0;
  std::string first_reason;
  for (std::size_t done = 0; done < turns.size(); ++done) {
    const std::size_t index = turns[done].search;
    const Size size = turns[done].sizes.size;
    const CollectiveOptions& options = searches[index].options;
    const std::string name = fmt::format("{} of {}", name_of(options.collective), format_bytes(size.bytes));
    job.select(*searches[index].group);
    const Clock::time_point start = Clock::now();
    const bool in_time =
        job.bootstrap().all(forecasts[index].seconds_for(size.bytes) < in_seconds(end - start));
    if (stopped[index] || !in_time || !has_memory(job, options, size)) {
      stopped[index] = true;
      if (left_out++ == 0)
        first_reason =
            fmt::format("{} {}", name, in_time ? "needs more memory" : "needs a longer --time-limit");
      continue;
    }
    if (done > 0) bar.show(done, name);  // the first turn prints the job's heading
    searches[index].run(turns[done].sizes);
    forecasts[index].add(size.bytes, in_seconds(Clock::now() - start));
  }
  bar.clear();
  if (left_out > 0 && left_out == turns.size()) fail<UsageError>("nothing was measured: {}", first_reason);
  return left_out == 0 ? ""
                       : fmt::format("{} of {} sizes were left out, and keep the default: {}", left_out,
                                     turns.size(), first_reason);
}

}  // namespace fabmark::bench
