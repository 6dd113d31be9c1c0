#include "results/import/file_contents.hpp"

#include <fstream>
#include <sstream>
#include "results/import/row_stream.hpp"
#include "results/import/samples_reader.hpp"
#include "results/workload/profile_rows.hpp"
#include "util/error.hpp"

namespace fabmark::results {

bool may_hold_measurements(const std::filesystem::path& file) {
  struct FirstRow {};
  const ResultSink stop = [](const Result& /*row*/) { throw FirstRow(); };
  try {
    if (is_samples_file(file)) return true;
    const std::string text = (std::ostringstream() << std::ifstream(file).rdbuf()).str();
    if (text.find('\0') != text.npos || is_workload(text)) return true;
    RowStream rows(file, stop);
    if (!read_json(text, rows) && !read_csv(text, rows)) read_tool_output(text, rows);
    return false;
  } catch (const FirstRow&) {
    return true;
  } catch (const UsageError&) {
    return true;
  }
}

}  // namespace fabmark::results
