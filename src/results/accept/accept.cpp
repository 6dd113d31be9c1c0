#include "results/accept/accept.hpp"

#include "results/accept/acceptance_document.hpp"
#include "results/accept/good_run.hpp"
#include "results/accept/kept_run.hpp"
#include "results/accept/limits_reader.hpp"
#include "results/accept/limits_writer.hpp"
#include "results/accept/run_checks.hpp"
#include "results/document/escape.hpp"

namespace fabmark::results {
namespace {

std::vector<std::string> inputs_of(const AcceptOptions& options) {
  std::vector<std::string> inputs = options.results;
  if (options.limits) inputs.push_back(*options.limits);
  return inputs;
}

/// The limits file, and where its rows come from. It is made before the outputs, which may lie in its folder.
class RowSource {
 public:
  explicit RowSource(const AcceptOptions& options)
      : options_(options),
        limits_(options.limits ? read_limits(*options.limits, options.variables, options.results.empty())
                               : LimitsFile()),
        stored_(options.results) {
    if (options.results.empty()) folder_ = make_output_folder(options.folder, limits_.checks);
  }

  const StoredResults& stored() const { return stored_; }
  const Variables& variables() const { return limits_.variables; }

  Acceptance judge(bool for_page) {
    Acceptance acceptance(limits_.checks, for_page ? std::optional(ResultSet(name())) : std::nullopt);
    if (options_.results.empty()) {
      run_checks(acceptance, folder_, options_.timeout, watchdog_);
    } else {
      stored_.give_to(acceptance);
    }
    return acceptance;
  }

 private:
  std::string name() const { return options_.results.empty() ? folder_.string() : stored_.name; }

  Watchdog watchdog_{"reading"};
  const AcceptOptions& options_;
  LimitsFile limits_;
  StoredResults stored_;
  std::filesystem::path folder_;
};

}  // namespace

ExitStatus give_verdicts(const AcceptOptions& options) {
  RowSource source(options);
  VerdictWriter writer(options.outputs, inputs_of(options));
  const Acceptance acceptance = source.judge(options.outputs.files.contains("--html"));
  const VerdictDocument document = document_of(acceptance);
  writer.write(document);
  return exit_status_of(document.conclusion);
}

ExitStatus write_limits(const AcceptOptions& options) {
  RowSource source(options);
  DocumentFile file("--write-limits", *options.new_limits, inputs_of(options));
  const GoodRun run = options.limits ? GoodRun::of(source.judge(false)) : GoodRun::of(source.stored());
  if (!run.errors.empty()) {
    tell_user("no limits are written, since this is not a good run:\n  " +
              joined(run.errors, "\n  ", printable));
    return ExitStatus::check_failed;
  }
  file.write(limits_toml({source.variables(), run.checks}, options.margin_percent));
  return ExitStatus::success;
}

}  // namespace fabmark::results
