#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/compare/comparison_document.hpp"
#include "results/import/read_results.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace fabmark::test {

using namespace results;

inline std::string sample_path(std::string_view name) {
  return FABMARK_SOURCE_DIR "/tests/results/data/" + std::string(name);
}

inline std::string sample(std::string_view name) { return read_file(sample_path(name)); }

inline std::vector<Result> rows_in(std::string_view text) {
  std::vector<Result> rows;
  read_results(text, "file", [&](const Result& row) { rows.push_back(row); });
  return rows;
}

inline std::string headline(const results::Comparison& comparison) {
  return document_of(comparison).headline();
}

inline std::vector<std::string> remarks_on(const results::Comparison& comparison) {
  return document_of(comparison).remarks;
}

inline std::string first_note(const results::Comparison& comparison) {
  return document_of(comparison).sections[0].table.rows[0].cells.back();
}

}  // namespace fabmark::test
