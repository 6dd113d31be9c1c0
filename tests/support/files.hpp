#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace fabmark::test {

/// A new folder that is removed with its contents.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

/// Empty if the file does not exist.
std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view text);

/// A CSV row by column name.
struct Row : std::map<std::string, std::string> {
  double number(const std::string& column) const { return std::stod(at(column)); }
};

inline std::vector<std::string> column(const std::vector<Row>& rows, const std::string& name) {
  std::vector<std::string> cells;
  cells.reserve(rows.size());
  for (const Row& row : rows) cells.push_back(row.at(name));
  return cells;
}

/// Strict RFC 4180, independent of the product's reader. Throws on a malformed or ragged file.
std::vector<Row> parse_csv(std::string_view text);

}  // namespace fabmark::test
