#include "bench/numerics/rounding.hpp"

#include <cmath>
#include <cstring>
#include <random>

#include "coll/plan/internals.hpp"
#include "compute/elements.hpp"

namespace fabmark::bench {
namespace {

/// A prime, so that no slice, tile or vector register always begins with the same value.
constexpr std::size_t table_length = 8191;

std::vector<std::byte> values_of(int rank, DataType type) {
  std::vector<std::byte> values(table_length * size_of(type));
  std::mt19937_64 random(rank);
  for (std::size_t i = 0; i < table_length; ++i)
    compute::store_element(type, values.data(), i, std::ldexp(static_cast<double>(random()), -64));
  return values;
}

/// The distance between the numbers of this type around `value`.
double ulp_at(double value, DataType type) {
  const int fraction_bits = type == DataType::fp64   ? 52
                            : type == DataType::fp32 ? 23
                            : type == DataType::fp16 ? 10
                                                     : 7;
  constexpr int least_fp16_exponent = -14;
  const int exponent =
      std::ilogb(std::max(value, type == DataType::fp16 ? std::ldexp(1, least_fp16_exponent) : 0));
  return std::ldexp(1, exponent - fraction_bits);
}

/// Libraries change their algorithm with the length, so these lie a factor of 4 apart, from 4 MiB down.
std::vector<std::size_t> lengths_for(const Scenario& scenario) {
  std::vector<std::size_t> lengths{table_length, scenario.count};
  for (std::size_t length = 4 * MiB / size_of(scenario.options.type); length > 0; length /= 4)
    lengths.push_back(length);
  std::erase(lengths, 0);
  return lengths;
}

}  // namespace

RoundingProbe::RoundingProbe(const Scenario& scenario)
    : scenario_(scenario), own_values_(values_of(scenario.rank, scenario.options.type)) {
  if (scenario.rank != 0) return;
  exact_.resize(table_length);
  for (int rank = 0; rank < scenario.ranks; ++rank) {
    const std::vector<std::byte> values = values_of(rank, scenario.options.type);
    for (std::size_t i = 0; i < table_length; ++i) {
      const double value = compute::load_element(scenario.options.type, values.data(), i);
      const auto [smaller, larger] = std::minmax({value, exact_[i].high});
      exact_[i].high = larger + smaller;
      exact_[i].low += smaller - (exact_[i].high - larger);
    }
  }
}

/// What the runs of one back end have shown so far.
class RoundingProbe::Examination {
 public:
  Examination(const RoundingProbe& probe, const coll::Request& asked) : probe_(probe), asked_(asked) {}

  /// A short vector shows few sums, so it is run on several parts of the table.
  void try_length(std::size_t length) {
    Scenario sized(timed_.job, timed_.common_start, timed_.options, {length, length * element_});
    timed_.job.bootstrap().together([&] {
      sized.request.output = sized.allocate(1);
      sized.request.input = timed_.options.in_place ? sized.request.output : sized.allocate(1);
    });
    Plan plan = sized.plan(asked_.options, {}, asked_.mpi_call);
    constexpr std::size_t least_sums = 32;
    for (std::size_t first = 0; first < least_sums; first += length) {
      const std::vector<std::byte> results = run(sized, plan, first);
      found_.same_when_repeated &= run(sized, plan, first) == results;
      compare_ranks(results);
      compare_lengths(results, first);
    }
  }

  Rounding conclude() {
    bootstrap::MpiBootstrap& bootstrap = timed_.job.bootstrap();
    found_.same_when_repeated = bootstrap.all(found_.same_when_repeated);
    found_.same_at_any_length = bootstrap.all(found_.same_at_any_length);
    found_.mean_ulp = total_ulp_ / std::max<double>(sums_, 1);
    return found_;
  }

 private:
  /// On the table from its value `first` on.
  std::vector<std::byte> run(Scenario& sized, Plan& plan, std::size_t first) const {
    const coll::Addresses at = sized.request.addresses();
    const std::size_t bytes = sized.count * element_;
    sized.view().write({at.of(coll::Area::input), bytes}, [&](std::span<std::byte> room) {
      for (std::size_t i = 0; i < sized.count; ++i)
        std::memcpy(&room[i * element_], &probe_.own_values_[(first + i) % table_length * element_],
                    element_);
    });
    plan.run();
    const std::span results = sized.view().read({at.of(coll::Area::output), bytes});
    return {results.begin(), results.end()};
  }

  /// max(h) == ~max(~h) only if all hashes h are equal.
  void compare_ranks(std::span<const std::byte> results) {
    const auto hash = static_cast<std::int64_t>(
        std::hash<std::string_view>()({reinterpret_cast<const char*>(results.data()), results.size()}));
    std::array most{hash, ~hash};
    timed_.job.bootstrap().reduce(most, MPI_MAX);
    found_.same_on_all_ranks &= most[0] == ~most[1];
  }

  /// The first vector is the whole table, once.
  void compare_lengths(const std::vector<std::byte>& results, std::size_t first) {
    if (first_results_.empty()) first_results_ = results;
    for (std::size_t i = 0; i < results.size() / element_; ++i) {
      const std::size_t value = (first + i) % table_length;
      found_.same_at_any_length &=
          std::memcmp(&results[i * element_], &first_results_[value * element_], element_) == 0;
      if (probe_.exact_.empty()) continue;
      const auto [high, low] = probe_.exact_[value];
      const double ulps =
          std::abs(compute::load_element(type_, results.data(), i) - high - low) / ulp_at(high, type_);
      found_.max_ulp = std::max(found_.max_ulp, ulps);
      total_ulp_ += ulps;
      ++sums_;
    }
  }

  const RoundingProbe& probe_;
  const coll::Request& asked_;
  const Scenario& timed_ = probe_.scenario_;
  DataType type_ = timed_.options.type;
  std::size_t element_ = size_of(type_);
  std::vector<std::byte> first_results_;
  Rounding found_;
  double total_ulp_ = 0;
  double sums_ = 0;
};

Rounding RoundingProbe::examine(const Plan& timed) const {
  Examination examination(*this, detail::Internals::request(timed));
  for (const std::size_t length : lengths_for(scenario_)) examination.try_length(length);
  return examination.conclude();
}

}  // namespace fabmark::bench
