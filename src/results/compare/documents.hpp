#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "results/schema/row_key.hpp"

// Superseded by results/document. Delete this, gate/verdict_outputs.* and html/text_table.hpp with their last
// user. Every text that is given to them is escaped.
namespace fabmark::results {

struct TextTable {
  struct Row {
    std::vector<std::string> cells;
    bool failed = false;  ///< Markdown makes its first cell bold
  };

  std::vector<std::string> titles;
  bool (*is_figure)(std::size_t column);  ///< figures stand at the right
  std::vector<Row> rows;
};

std::string terminal_table(const TextTable& table);
std::string markdown_table(const TextTable& table);

struct JunitCase {
  enum class Outcome { passed, failed, skipped };

  std::string group;
  std::string name;
  Outcome outcome;
  std::string failure_type;
  std::string message;
};

std::string junit_document(std::span<const JunitCase> cases, std::span<const std::string> remarks);

std::string json_key(const RowKey& key);

}  // namespace fabmark::results
