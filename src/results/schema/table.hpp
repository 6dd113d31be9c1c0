#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "results/schema/result.hpp"

namespace fabmark::results {

/// A column of the table that people read.
enum class Cell {
  bytes,
  iterations,
  total,
  time,
  mb_per_s,
  mean,
  million_per_s,
  p50,
  p99,
  max,
  variant,
  dtype,
  backend,
  algorithm,
  step,
  bus_mb_per_s,
  speedup,
  skew,
  slowest_rank,
  network_bytes,
  wrong,
  lost,
  early_markers,
  compute,
  communication,
  waiting,
  hidden_share,
  objective,
  test_error,
};

using Table = std::vector<Cell>;

/// fabtests' seven columns, then p50, p99 and max, then `more`.
Table standard_table(std::initializer_list<Cell> more = {});

std::string table_header(const Table& table);

/// Shows "-" for an empty field, and ends with the row's note.
std::string table_row(const Table& table, const Result& result);

}  // namespace fabmark::results
