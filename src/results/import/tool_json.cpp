#include "results/import/tool_json.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "results/import/cells.hpp"
#include "results/import/tools.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

Result perftest_json_result(const Json& document) {
  PerftestFields fields;
  for (const char* part : {"test_info", "results"}) {
    for (const auto& member : document.at(part).items()) fields[member.key()] = json_text(member.value());
  }
  return perftest_result(fields);
}

/// Mends two faults of what tools write. printf's `nan` and `inf` get quotes, so that they are an error only
/// where the figure is used. And iperf3 3.7 to 3.10 give the totals of both directions of --bidir the same
/// names, so the second ones get the names of later versions.
std::string mended_json(std::string_view text) {
  std::string mended;
  const char* copied = text.data();
  const auto insert = [&](const char* at, std::string_view addition) {
    if (at >= copied) mended.append(std::exchange(copied, at), at).append(addition);
  };
  std::set<std::string_view> totals;
  scan_json(text, [&](std::string_view name, int depth) {
    if (depth == 1) totals.clear();
    if (depth == 2 && name.starts_with("sum") && !totals.insert(name).second)
      insert(name.end(), "_bidir_reverse");
    const std::string_view value = *text_after({name.end(), text.end()}, ":");
    const std::string word = lower_case(without_prefix(value, "-").substr(0, 3));
    if (word == "nan" || word == "inf") {
      insert(value.data(), "\"");
      insert(std::ranges::find_first_of(value, std::string_view(",}\r\n")), "\"");
    }
    return true;
  });
  insert(text.end(), "");
  return mended;
}

}  // namespace

std::optional<std::size_t> scan_json(std::string_view text,
                                     const std::function<bool(std::string_view name, int depth)>& visit) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if ((c == '{' || c == '[') && ++depth > 100) fail<UsageError>("the JSON is nested more than 100 deep");
    if ((c == '}' || c == ']') && --depth == 0) return i + 1;
    if (c != '"') continue;
    const std::size_t start = ++i;
    while (i < text.size() && text[i] != '"') i += text[i] == '\\' ? 2 : 1;
    const std::size_t next = text.find_first_not_of(" \t\r\n", i + 1);
    if (next < text.size() && text[next] == ':' && !visit(text.substr(start, i - start), depth)) break;
  }
  return std::nullopt;
}

std::string json_text(const Json& value) {
  return value.is_string() ? std::string(trim(value.get<std::string>())) : value.dump();
}

void store_json(Result& row, std::string_view column, const Json& value, double scale) {
  store_text(row, column, json_text(value), scale);
}

bool ToolJsonReader::is_mark(std::string_view name, int depth) {
  if (name == "busBw") return depth <= 2;
  if (name == "out_of_place") return depth == 3;
  return depth == 1 &&
         (name == "intervals" || name == "event" || name == "test_info" || name == "nccl_version");
}

void ToolJsonReader::read(std::string_view text, std::string_view mark) {
  rows_.begin_table(Form::tool_json);
  try {
    const Json document = Json::parse(mended_json(text));
    // --json-stream-full-output prints the usual document after the events.
    if (mark == "intervals" &&
        document.at("start").value("cookie", "none") != std::exchange(streamed_test_, ""))
      read_iperf3_json(document, rows_);
    if (mark == "event") read_iperf3_event(document);
    if (mark == "test_info") rows_.add(perftest_json_result(document));
    if (mark == "nccl_version" || mark == "out_of_place") read_nccl_json(document, rows_);
    if (mark == "busBw") read_rccl_json(document, rows_);
  } catch (const Json::exception& error) {
    fail<UsageError>("the JSON has '{}', but is not as iperf3, perftest or nccl-tests write it: {}", mark,
                     text_after(error.what(), "]").value_or("").substr(0, 200));
  }
}

/// --json-stream writes each member of the usual document as an event of its own.
void ToolJsonReader::read_iperf3_event(const Json& event) {
  const Json& name = event.at("event");
  // Other programs log events too.
  if (!event.contains("data")) return;
  const Json& data = event.at("data");
  if (name == "start" && data.contains("connected")) {
    finish();
    iperf3_start_ = data;
  } else if (iperf3_start_ && (name == "end" || name == "error")) {
    read_iperf3_json({{"start", *iperf3_start_}, {name, data}}, rows_);
    streamed_test_ = iperf3_start_->value("cookie", "");
    iperf3_start_.reset();
  }
}

void ToolJsonReader::finish() const {
  if (iperf3_start_) fail<UsageError>("the output of iperf3 is cut off before its end");
}

}  // namespace fabmark::results
