#pragma once

#include <algorithm>
#include <barrier>
#include <memory>
#include <thread>
#include <vector>

#include "bench/apps/dataset.hpp"

namespace fabmark::test {

using namespace bench;

/// Runs `body(reducer)` on one thread for each rank.
inline void on_threads(std::size_t ranks, const std::function<void(const Reducer&)>& body) {
  std::barrier all(static_cast<std::ptrdiff_t>(ranks));
  std::vector<const std::vector<double>*> offered(ranks);
  const auto allreduce = [&](std::size_t rank, std::vector<double>& values, ReduceOp op) {
    offered[rank] = &values;
    all.arrive_and_wait();
    std::vector<double> result = *offered[0];
    for (std::size_t other = 1; other < ranks; ++other) {
      for (std::size_t i = 0; i < result.size(); ++i) {
        const double value = (*offered[other])[i];
        result[i] = op == ReduceOp::sum ? result[i] + value : std::max(result[i], value);
      }
    }
    all.arrive_and_wait();
    std::copy(result.begin(), result.end(), values.begin());
  };
  const auto run_rank = [&](std::size_t rank) {
    body({{rank, ranks}, [&](std::size_t count, ReduceOp op) {
            const auto values = std::make_shared<std::vector<double>>(count);
            return Reduction{*values, [=] { allreduce(rank, *values, op); }};
          }});
  };
  std::vector<std::jthread> threads;
  threads.reserve(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) threads.emplace_back(run_rank, rank);
}

/// Rows with every cell written out, for the serial references.
using Cells = std::vector<std::vector<double>>;

inline Cells cells_of(const Dataset& data) {
  Cells cells(data.matrix.rows(), std::vector<double>(data.matrix.columns));
  for (std::size_t row = 0; row < cells.size(); ++row) {
    data.matrix.for_each(row, [&](std::size_t column, double value) { cells[row].at(column) = value; });
  }
  return cells;
}

inline Dataset shard_of(const Cells& cells, Shard shard) {
  Dataset data{.total_rows = cells.size(), .matrix = {.columns = cells[0].size()}};
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (!shard.owns(row)) continue;
    for (std::size_t j = 0; j < cells[row].size(); ++j) {
      if (cells[row][j] != 0) data.matrix.add(static_cast<int>(j), cells[row][j]);
    }
    data.matrix.end_row();
  }
  return data;
}

}  // namespace fabmark::test
