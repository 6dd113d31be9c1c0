#include "bench/coll/traffic_matrix.hpp"

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/text_file.hpp"

namespace fabmark::bench {

TrafficMatrix TrafficMatrix::parse(std::string_view text, const std::string& file) {
  TrafficMatrix matrix;
  FilePlace place{file};
  place.name_in_errors([&] {
    std::size_t rows = 0;
    for (Lines lines(text); const std::optional<Line> line = lines.next();) {
      place.line = line->number;
      const std::string numbers =
          replaced(line->text.substr(0, line->text.find('#')), {{no_break_space, " "}});
      const Words cells = words_of(numbers);
      if (cells.empty()) continue;
      if (numbers.find_first_of(",;") != std::string::npos)
        fail<UsageError>("expected numbers of bytes with blanks between them, and no commas or semicolons");
      if (rows++ == 0) matrix.ranks = cells.size();
      if (matrix.ranks > most_ranks) fail<UsageError>("a matrix has at most {} columns", most_ranks);
      if (cells.size() != matrix.ranks)
        fail<UsageError>("this row has {} numbers, and the first has {}", cells.size(), matrix.ranks);
      for (const std::string_view cell : cells)
        matrix.bytes.push_back(static_cast<std::uint64_t>(parse_real(cell, 0, TiB)));
    }
    place.line = 0;
    if (rows == 0) fail<UsageError>("it holds no numbers");
    if (rows != matrix.ranks)
      fail<UsageError>("the matrix must be square, but has {} rows of {} numbers", rows, matrix.ranks);
  });
  return matrix;
}

}  // namespace fabmark::bench
