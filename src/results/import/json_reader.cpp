#include <algorithm>
#include <istream>

#include "results/import/cells.hpp"
#include "results/import/row_stream.hpp"
#include "results/import/tool_json.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

/// The JSON parser does not tell its position, but its input stream does.
struct TextBuffer : std::streambuf {
  void open(const char* start, const char* end) {
    setg(nullptr, const_cast<char*>(start), const_cast<char*>(end));
  }
  const char* position() const { return gptr(); }
};

/// Takes rows from {"schema": N, "results": [ROW...]}, or from a bare [ROW...], without building a tree. Of
/// another tool's document, it only checks the syntax.
class RowEvents : public nlohmann::json_sax<Json> {
 public:
  explicit RowEvents(RowStream& rows) : rows_(rows) {}

  /// The member that shows the document to be another tool's, or "".
  const std::string& tool_mark() const { return tool_mark_; }
  bool has_rows() const { return has_rows_; }

  bool null() override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool boolean(bool value) override { return store(value ? "true" : "false"); }
  bool string(string_t& value) override { return store(trim(value)); }
  bool number_integer(number_integer_t value) override { return store(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return store(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return store(text); }

  bool key(string_t& name) override {
    if (depth_ == 1) in_results_ = name == "results";
    if (depth_ == 1 && name == "schema") has_schema_ = true;
    if (!has_schema_ && !has_rows_ && ToolJsonReader::is_mark(name, depth_)) tool_mark_ = name;
    column_ = in_row() || (depth_ == 1 && name == "schema") ? find_column(name) : nullptr;
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    descend();
    if (in_row()) row_ = {};
    return true;
  }

  bool end_object() override {
    if (in_row()) {
      rows_.begin_table();
      rows_.add(std::move(row_));
      has_rows_ = true;
    }
    return ascend();
  }

  bool start_array(std::size_t /*size*/) override {
    if (depth_ == 0) {
      in_results_ = true;
      row_depth_ = 2;
    }
    return descend();
  }

  bool end_array() override { return ascend(); }

  bool parse_error(std::size_t /*position*/, const std::string& token,
                   const Json::exception& error) override {
    const std::string_view what = error.what();
    if (what.find("end of input") != std::string_view::npos ||
        what.find("missing closing") != std::string_view::npos) {
      fail<UsageError>("the JSON is cut off");
    }
    if (token.ends_with('I')) fail<UsageError>("a figure is infinite");
    if (token.ends_with('N') || token.ends_with("na")) fail<UsageError>("a figure is NaN, not a number");
    fail<UsageError>("the JSON is malformed or cut off after '{}'",
                     excerpt(token.substr(token.size() - std::min<std::size_t>(token.size(), 40))));
  }

 private:
  bool in_row() const { return tool_mark_.empty() && in_results_ && depth_ == row_depth_; }

  bool descend() {
    if (column_ != nullptr) fail<UsageError>("{} is a list or an object, not a single value", column_->name);
    if (++depth_ > 100) fail<UsageError>("the JSON is nested more than 100 deep");
    return true;
  }

  bool ascend() {
    --depth_;
    column_ = nullptr;
    return true;
  }

  bool store(std::string_view text) {
    if (column_ != nullptr) store_cell(row_, *column_, text, to_number(text));
    return true;
  }

  RowStream& rows_;
  Result row_;
  const Column* column_ = nullptr;
  int depth_ = 0;
  int row_depth_ = 3;
  bool in_results_ = false;
  bool has_schema_ = false;
  bool has_rows_ = false;
  std::string tool_mark_;
};

/// Where a document starts, at the start of a line. mpirun's tags, such as "[1,0]", start none.
const char* find_document(std::string_view text) {
  for (Lines lines(text); const auto line = lines.next();) {
    const std::string_view start = trim(line->text);
    if (start.empty()) continue;
    const std::string_view rest = trim({start.data() + 1, text.data() + text.size()});
    if (start[0] == '{' && rest.starts_with('"')) return start.data();
    if (start[0] == '[' && rest.starts_with('{')) return start.data();
  }
  return nullptr;
}

}  // namespace

bool read_json(std::string_view text, RowStream& rows) {
  const char* const end = text.data() + text.size();
  TextBuffer buffer;
  std::istream in(&buffer);
  ToolJsonReader tools(rows);
  bool has_own_rows = false;
  try {
    for (const char* start = find_document(text); start != nullptr;
         start = find_document({buffer.position(), end})) {
      buffer.open(start, end);
      RowEvents events(rows);
      Json::sax_parse(in, &events, Json::input_format_t::json, false);
      has_own_rows = has_own_rows || events.has_rows();
      if (!events.tool_mark().empty()) tools.read({start, buffer.position()}, events.tool_mark());
    }
    tools.finish();
  } catch (const UsageError&) {
    const std::string_view before =
        text.substr(0, static_cast<std::size_t>(buffer.position() - 1 - text.data()));
    rows.place.line = 1 + static_cast<std::size_t>(std::ranges::count(before, '\n'));
    throw;
  }
  return has_own_rows;
}

}  // namespace fabmark::results
