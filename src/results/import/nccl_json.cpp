#include <filesystem>

#include "results/import/nccl_names.hpp"
#include "results/import/tool_json.hpp"
#include "util/error.hpp"

// The rows are named as those of the printed table, so that the two forms can be compared.
namespace fabmark::results {
namespace {

Result described_by_nccl(const Json& document) {
  Result common{.benchmark = "nccl-tests"};
  common.algorithm = std::filesystem::path(json_text(document.at("args").at(0))).filename();
  common.command = joined(document.at("args"), " ", json_text);
  // In the host's own time zone, which the file does not name.
  common.started_at = replaced(document.value("start_time", ""), {{" ", "T"}});
  common.environment = "NCCL " + json_text(document.at("nccl_version"));
  // The file has the whole environment, which may hold secrets.
  for (const Json& variable : document.value("env", Json::array())) {
    const std::string text = json_text(variable);
    if (text.starts_with("NCCL_") || text.starts_with("RCCL_")) append_word(common.environment, text);
  }

  // "devices" lists only the first GPU of each process.
  const Json& config = document.at("config");
  const double gpus = config.at("ngpus").get<double>() * config.at("nthreads").get<double>();
  NcclRanks ranks;
  for (const Json& device : config.at("devices"))
    ranks.add(json_text(device.value("group", Json(0))), json_text(device.at("hostname")), gpus);
  ranks.describe(common);
  return common;
}

Result with_size_and_operation(Result row, const Json& result) {
  store_json(row, "bytes", result.at("size"));
  row.dtype = json_text(result.at("type"));
  row.variant = nccl_variant(json_text(result.at("redop")), json_text(result.value("root", Json(-1))));
  return row;
}

/// `group` is "out_of_place" or "in_place".
Result nccl_group_result(const Result& common, const Json& result, const std::string& group) {
  Result row = with_size_and_operation(common, result);
  append_word(row.variant, replaced(group, {{"_", "-"}}));
  store_json(row, "iterations", result.value("actual_iterations", Json()));
  const Json& figures = result.at(group);
  store_json(row, "mean_us", figures.at(figures.contains("cpu_time") ? "cpu_time" : "time"));
  store_json(row, "mb_per_s", figures.at("alg_bw"), 1000);
  store_json(row, "bus_mb_per_s", figures.at("bus_bw"), 1000);
  store_json(row, "wrong", figures.at("nwrong"));
  if (!figures.contains("cpu_time")) check_nccl_rate(row);
  if (const auto times = result.find(group + "_per_iter"); times != result.end()) {
    for (const char* column : {"min_us", "p50_us", "p99_us", "max_us"})
      store_json(row, column, times->at(column));
  }
  return row;
}

Result rccl_result(const Json& result) {
  Result row = with_size_and_operation({.benchmark = "nccl-tests"}, result);
  const std::string collective = json_text(result.at("name"));
  row.algorithm = nccl_program_in_name(collective);
  if (row.algorithm.empty()) row.algorithm = collective;
  append_word(row.variant, result.at("inPlace") == 0 ? "out-of-place" : "in-place");
  // "ranks" counts processes, and a build without MPI has one.
  const char* gpus = result.contains("gpus") ? "gpus" : "gpusPerRank";
  store_json(row, "ranks", result.at(gpus), result.value("ranks", 1.0));
  store_json(row, "mean_us", result.at("time"));
  store_json(row, "mb_per_s", result.at("algBw"), 1000);
  store_json(row, "bus_mb_per_s", result.at("busBw"), 1000);
  store_json(row, "wrong", result.at("wrong"));
  check_nccl_rate(row);
  return row;
}

}  // namespace

void read_nccl_json(const Json& document, RowStream& rows) {
  // After an error, nccl-tests closes the document where it stands.
  if (!document.contains("out_of_bounds"))
    fail<UsageError>("nccl-tests stopped before its last size; its output says why");
  const Result common = described_by_nccl(document);
  bool has_wrong_rows = false;
  for (const Json& result : document.at("results")) {
    for (const char* group : {"out_of_place", "in_place"}) {
      if (!result.contains(group) || result.at(group).is_null()) continue;
      Result row = nccl_group_result(common, result, group);
      has_wrong_rows = has_wrong_rows || row.wrong > 0U;
      rows.add(std::move(row));
    }
  }
  if (document.at("out_of_bounds").at("count") != 0 && !has_wrong_rows) rows.add(nccl_failed_check(common));
}

void read_rccl_json(const Json& document, RowStream& rows) {
  if (document.is_object()) return rows.add(rccl_result(document));
  for (const Json& result : document) rows.add(rccl_result(result));
}

}  // namespace fabmark::results
