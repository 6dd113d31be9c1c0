#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "results/schema/histogram.hpp"
#include "util/descriptor.hpp"

namespace fabmark::bench {

/// Holds histograms in a temporary file, since a survey's rows are only written once all links are measured.
class SampleStore {
 public:
  struct Place {
    std::int64_t offset = 0;
    std::size_t size = 0;
  };

  /// `bytes` are from Histogram::to_bytes().
  Place put(std::string_view bytes);

  /// Null for a place that put() did not give.
  std::shared_ptr<const results::Histogram> get(Place place) const;

 private:
  Descriptor file_;
  std::int64_t end_ = 0;
};

}  // namespace fabmark::bench
