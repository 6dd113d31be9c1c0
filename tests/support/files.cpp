#include "support/files.hpp"

#include <csv.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace fabmark::test {

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "fabmark-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

void write_file(const std::string& path, std::string_view text) {
  std::ofstream(path, std::ios::binary) << text;
}

std::vector<Row> parse_csv(std::string_view text) {
  using Lines = std::vector<std::vector<std::string>>;
  const auto on_cell = [](void* cell, std::size_t size, void* lines) {
    static_cast<Lines*>(lines)->back().emplace_back(size == 0 ? "" : static_cast<const char*>(cell), size);
  };
  const auto on_line = [](int, void* lines) { static_cast<Lines*>(lines)->emplace_back(); };

  Lines lines(1);
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  const bool valid = csv_parse(&parser, text.data(), text.size(), on_cell, on_line, &lines) == text.size() &&
                     csv_fini(&parser, on_cell, on_line, &lines) == 0;
  csv_free(&parser);
  if (!valid) throw std::runtime_error("not CSV: " + std::string(text));

  std::vector<Row> rows;
  for (std::size_t line = 1; line + 1 < lines.size(); ++line) {
    if (lines[line].size() != lines[0].size()) throw std::runtime_error("ragged CSV: " + std::string(text));
    Row& row = rows.emplace_back();
    for (std::size_t column = 0; column < lines[0].size(); ++column)
      row[lines[0][column]] = lines[line][column];
  }
  return rows;
}

}  // namespace fabmark::test
