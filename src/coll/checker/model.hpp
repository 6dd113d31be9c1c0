#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "coll/algorithms/task.hpp"

namespace fabmark::coll {

/// A stand-in for an element that remembers how it was made.
struct Term {
  std::uint32_t sum = 0;    ///< of random numbers, one for each term: wrong if one is lost or doubled
  std::uint32_t order = 0;  ///< a hash of the expression: differs wherever rounding could

  friend Term operator+(Term left, Term right);
  bool operator==(const Term&) const = default;
};

/// The memory of all ranks, with what each collective must leave in it.
class Model {
 public:
  Model(const Problem& problem, const topo::Topology& topology);

  /// Empty if the range lies outside its buffer. Scratch grows as needed, which moves it.
  std::span<Term> at(int rank, Region region, std::size_t length);

  /// What is wrong with the final state, or nothing.
  std::string mistake();

 private:
  struct Memory {
    std::vector<Term> input;
    std::vector<Term> addend;
    std::vector<Term> output;
    std::vector<Term> scratch;
  };

  std::vector<Term>& area(int rank, Area area);
  Term original(int rank, Region region) const;
  Term expected(int rank, std::size_t block, std::size_t index);
  std::string wrong_result(int rank);
  std::string stray_write(int rank);

  Problem problem_;
  const topo::Topology& topology_;
  std::vector<Memory> memory_;
  std::vector<Task> tasks_;
  std::vector<Term> totals_;
};

}  // namespace fabmark::coll
