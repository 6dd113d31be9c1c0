#include "results/import/tool_json.hpp"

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

}  // namespace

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
  // The tree takes several times the memory of its text.
  if (text.size() > 256 * MiB)
    fail<UsageError>(
        "the JSON is larger than the limit of 256 MiB for another tool's; give iperf3 a longer -i");
  const Json document = Json::parse(text);
  rows_.begin_table();
  try {
    if (mark == "intervals") rows_.add(iperf3_result(document));
    if (mark == "event") read_iperf3_event(document);
    if (mark == "test_info") rows_.add(perftest_json_result(document));
    if (mark == "nccl_version" || mark == "out_of_place") read_nccl_json(document, rows_);
    if (mark == "busBw") read_rccl_json(document, rows_);
  } catch (const Json::exception& error) {
    fail<UsageError>("the JSON has '{}', but is not as iperf3, perftest or nccl-tests write it: {}", mark,
                     text_after(error.what(), "]").value_or(""));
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
    rows_.add(iperf3_result({{"start", *iperf3_start_}, {name, data}}));
    iperf3_start_.reset();
  }
}

void ToolJsonReader::finish() const {
  if (iperf3_start_) fail<UsageError>("the output of iperf3 is cut off before its end");
}

}  // namespace fabmark::results
