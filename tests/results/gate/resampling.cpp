#include "resampling.hpp"

#include "results/import/read_results.hpp"

namespace fabmark::test {

using namespace results;

Recording read_recording(const std::string& path) {
  Recording launches;
  read_result_file(path, [&](const Result& row) {
    if (launches.empty() || launches.back().front().run_id != row.run_id) launches.emplace_back();
    launches.back().push_back(row);
  });
  return launches;
}

Resampling::Run Resampling::run(const Recording& recording, std::mt19937& random) const {
  const Result::Whole slow_size = recording[0][random() % recording[0].size()].bytes;
  std::array sides{ResultSet("base"), ResultSet("new")};
  StoppingRule rule(limits, 0);
  for (Duration elapsed = 2 * launch_time;; elapsed += 2 * launch_time) {
    const std::size_t first = random() % (recording.size() - (neighbours ? 1 : 0));
    std::array launches{first, neighbours ? first + 1 : random() % recording.size()};
    if (random() % 2 == 0) std::swap(launches[0], launches[1]);
    for (const std::size_t side : {0, 1}) {
      for (Result row : recording[launches[side]]) {
        row.run_id = fmt::format("{}{:04}", ResultSet::pair_prefix, rule.pairs());
        if (side == 1 && row.bytes == slow_size) *row.p50_us *= slowdown;
        sides[side].add(row);
      }
    }
    if (const std::optional<Look> look = rule.add_pair(elapsed)) {
      Comparison comparison = compare(sides[0], sides[1], {.look = *look});
      if (rule.ends_with(comparison)) return {std::move(comparison), rule.pairs()};
    }
  }
}

}  // namespace fabmark::test
