#include <algorithm>
#include <istream>

#include "results/import/cells.hpp"
#include "results/import/derive_facts.hpp"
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

/// Takes rows from {"schema": N, "results": [ROW...]}, or from a bare [ROW...], without building a tree.
class RowEvents : public nlohmann::json_sax<Json> {
 public:
  explicit RowEvents(RowStream& rows) : rows_(rows) {}

  bool null() override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool boolean(bool value) override { return store(value ? "true" : "false"); }
  bool string(string_t& value) override { return store(trim(value)); }
  bool number_integer(number_integer_t value) override { return store(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return store(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return store(text); }

  bool key(string_t& name) override {
    if (depth_ == 1) in_results_ = name == "results";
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
      rows_.begin_table(Form::stored);
      derive_facts(row_);
      rows_.add(std::move(row_));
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
  bool in_row() const { return in_results_ && depth_ == row_depth_; }

  bool descend() {
    if (column_ != nullptr) fail<UsageError>("{} is a list or an object, not a single value", column_->name);
    ++depth_;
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

/// Whose a document is, by the names of its members.
struct JsonOutline {
  bool is_own = false;              ///< it has rows in fabmark's form
  std::string_view tool_mark;       ///< the member that shows it to be another tool's
  std::optional<std::size_t> size;  ///< unless it is fabmark's, or is cut off
};

JsonOutline outline_of(std::string_view text) {
  JsonOutline outline;
  const int row_depth = text.starts_with('[') ? 2 : 3;
  bool in_results = text.starts_with('[');
  bool has_schema = false;
  outline.size = scan_json(text, [&](std::string_view name, int depth) {
    if (!outline.tool_mark.empty()) return true;
    if (depth == 1) in_results = name == "results";
    has_schema = has_schema || (depth == 1 && name == "schema");
    if (!has_schema && ToolJsonReader::is_mark(name, depth)) outline.tool_mark = name;
    outline.is_own = in_results && (has_schema || (depth == row_depth && is_measured(find_column(name))));
    return !outline.is_own;
  });
  return outline;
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
      const std::string_view rest(start, end);
      const JsonOutline outline = outline_of(rest);
      if (outline.is_own) {
        RowEvents events(rows);
        Json::sax_parse(in, &events, Json::input_format_t::json, false);
        has_own_rows = true;
        continue;
      }
      const std::string_view document = rest.substr(0, outline.size.value_or(rest.size()));
      // The tree takes several times the memory of its text.
      if (document.size() > 256 * MiB)
        fail<UsageError>(
            "the JSON is larger than the limit of 256 MiB for another tool's; give iperf3 a longer -i");
      buffer.open(start + document.size(), end);
      if (!outline.size) fail<UsageError>("the JSON is cut off");
      // A log may also hold JSON that is no result, such as that of `ip -j`.
      if (!outline.tool_mark.empty()) tools.read(document, outline.tool_mark);
    }
    tools.finish();
  } catch (const UsageError&) {
    const std::string_view before = text.substr(0, buffer.position() - text.data());
    rows.place.line = 1 + static_cast<std::size_t>(std::ranges::count(before, '\n') - before.ends_with('\n'));
    throw;
  }
  return has_own_rows;
}

}  // namespace fabmark::results
