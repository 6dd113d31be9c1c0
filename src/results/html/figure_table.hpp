#pragma once

#include <span>
#include <string>

#include "results/html/series.hpp"

namespace fabmark::results {

/// The numbers behind some series, a row for each point.
class FigureTable {
 public:
  /// `prefix` starts the name of each of these rows.
  void add(const std::string& prefix, std::span<const Series> all);

  bool empty() const { return rows_ == 0; }
  std::string html() const;

 private:
  std::string body_;
  std::size_t rows_ = 0;
};

}  // namespace fabmark::results
