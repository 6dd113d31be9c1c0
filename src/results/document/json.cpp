#include "results/document/json.hpp"

#include <cmath>

#include "results/document/writers.hpp"

namespace fabmark::results {

JsonData json_figure(std::optional<double> value, int digits) {
  return value && std::isfinite(*value) ? JsonData::parse(fmt::format("{:.{}g}", *value, digits))
                                        : JsonData();
}

void add_key(JsonData& object, const RowKey& key) {
  for (const KeyColumn column : all_of_enum<KeyColumn>()) {
    const std::string& value = key[column];
    const bool is_number = !value.empty() && (column == KeyColumn::ranks || column == KeyColumn::streams);
    object[std::string(name_of(column))] = is_number ? JsonData(std::stoull(value)) : or_null(value);
  }
  object["bytes"] = or_null(key.bytes);
  object["step"] = or_null(key.step);
}

std::string as_json(const VerdictDocument& document) {
  const Conclusion conclusion = document.conclusion;
  JsonData json{{"passed", exit_status_of(conclusion) == ExitStatus::success},
                {"inconclusive", exit_status_of(conclusion, true) == ExitStatus::inconclusive},
                {"findings", document.findings},
                {"remarks", document.remarks}};
  JsonData data = document.data();
  for (const auto& [key, value] : data.items()) json[key] = std::move(value);
  // An indent of 0 gives each value a line. Only the objects in an array keep theirs, so that grep finds a
  // row.
  return replaced(json.dump(0, ' ', false, JsonData::error_handler_t::replace),
                  {{"\n{", "\n{"}, {",\n{", ",\n{"}, {",\n", ", "}, {"\n", ""}}) +
         '\n';
}

}  // namespace fabmark::results
