#include "few_launches.hpp"

#include <fmt/core.h>

// Prints the table of docs/methods.md on few launches.
int main() {
  using fabmark::test::FewLaunches;
  constexpr int trials = 5000;
  const std::initializer_list<std::pair<const char*, FewLaunches>> noises{
      {"18 rows with 5%", {}},
      {"18 rows with 3%, and 4% that they share", {.noise = 0.03, .shared_noise = 0.04}},
      {"18 rows with 1%, and 30% that they share", {.noise = 0.01, .shared_noise = 0.3}},
      {"17 rows with 2%, and one with 30%", {.noise = 0.02, .noisy_rows = 1}},
      {"15 rows with 2%, and three with 30%", {.noise = 0.02, .noisy_rows = 3}},
      {"3 rows with 5%", {.rows = 3}},
      {"one row with 5%", {.rows = 1}}};
  for (auto [name, sides] : noises) {
    fmt::print("| {} |", name);
    for (const std::size_t launches : {2, 3, 5}) {
      sides.launches = launches;
      sides.slowdown = 1;
      fmt::print(" {:.1f}%,", sides.failures_in(trials) * 100.0 / trials);
      sides.slowdown = 2;
      fmt::print(" {:.1f}% |", sides.failures_in(trials) * 100.0 / trials);
    }
    fmt::print("\n");
  }
}
