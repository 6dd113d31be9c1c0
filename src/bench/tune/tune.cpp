#include "bench/tune/tune.hpp"

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <list>
#include <map>

#include "bench/replay/step.hpp"
#include "bench/tune/library_search.hpp"
#include "bench/tune/mpi_rules.hpp"
#include "bench/tune/mpi_search.hpp"
#include "bench/tune/schedule.hpp"
#include "coll/select/table_file.hpp"
#include "results/document/outputs.hpp"
#include "results/schema/file_io.hpp"

namespace fabmark::bench {
namespace {

using coll::Collective;

/// What one search has found so far.
template <class Way>
struct Findings {
  CollectiveOptions options;
  std::size_t sizes = 0;
  std::vector<Winner<Way>> winners;

  void add(const std::optional<Winner<Way>>& winner) {
    ++sizes;
    if (winner) winners.push_back(*winner);
  }
};

template <class Way>
std::string gain_summary(const std::list<Findings<Way>>& all) {
  std::size_t sizes = 0;
  std::size_t winners = 0;
  double logarithms = 0;
  for (const Findings<Way>& findings : all) {
    sizes += findings.sizes;
    winners += findings.winners.size();
    for (const Winner<Way>& winner : findings.winners) logarithms += std::log(winner.least_gain);
  }
  if (winners == 0) return fmt::format("no clear gain at any of {} sizes", sizes);
  return fmt::format("a gain of {:.2f}x (geometric mean) at {} of {} sizes",
                     std::exp(logarithms / static_cast<double>(winners)), winners, sizes);
}

std::string comments(std::initializer_list<std::string_view> lines) {
  std::string text;
  for (const std::string_view line : lines) text += line.empty() ? "" : fmt::format("# {}\n", line);
  return text;
}

/// So that a command can be pasted into a shell in any folder.
std::string for_shell(const std::string& path) {
  return cli::shell_word(std::filesystem::absolute(path).lexically_normal().string());
}

class Tuner {
 public:
  Tuner(Job& job, const TuneOptions& options) : job_(job), options_(options), comparer_(job) {}

  void run() {
    require_same_search();
    job_.bootstrap().together([this] { validate_and_open_files(); });
    // The search starts from the library's own choices, whatever an earlier one found.
    if (!options_.print) unsetenv(coll::tuning_variable);
    if (options_.workload_file) {
      add_searches_of_workload();
    } else {
      for (const Collective collective : options_.collectives) {
        if (tunes_library()) add_library_searches(collective);
        if (options_.mpi_rules_file) add_mpi_search(collective, options_.sweep.sizes);
      }
    }
    append_item(left_out_, ". ", run_searches(job_, searches_, options_.time_limit));
    warn_of_unused_provider(job_);
    if (job_.rank() != 0) return;
    if (tunes_library()) write_table();
    if (options_.mpi_rules_file) write_mpi_rules();
  }

 private:
  bool tunes_library() const { return options_.table_file || !options_.mpi_rules_file; }

  void require_same_search() const {
    const auto names = [](const auto& values) {
      return joined(values, ",", [](auto value) { return name_of(value); });
    };
    const auto given = [](bool is) { return is ? "given" : "not given"; };
    std::vector<bootstrap::OptionValue> values{{"WORKLOAD", given(options_.workload_file.has_value())},
                                               {"-o", given(options_.table_file.has_value())},
                                               {"--mpi-rules", given(options_.mpi_rules_file.has_value())},
                                               {"--print", given(options_.print)},
                                               {"--collective", names(options_.collectives)},
                                               {"--buffers", names(options_.buffers)},
                                               {"--place", names(options_.places)},
                                               {"--dtype", std::string(name_of(options_.type))},
                                               {"-S", joined(options_.sweep.sizes, ",", format_bytes)}};
    append_values(options_.sweep.timing, values);
    job_.bootstrap().require_same(values);
  }

  void validate_and_open_files() {
    if (options_.mpi_rules_file) try {
        if (options_.print) fail<UsageError>("give either this or --print");
        coll::mpi_algorithms_of(Collective::barrier, job_.size());
      } catch (const UsageError& error) {
        fail<UsageError>("--mpi-rules: {}", error.what());
      }
    if (job_.rank() != 0) return;
    std::vector<std::string> files;
    for (const auto& file :
         {options_.workload_file, options_.table_file, options_.mpi_rules_file, options_.job.output.csv,
          options_.job.output.json, options_.job.output.samples}) {
      if (!file) continue;
      const auto is_same = [&](const std::string& other) {
        return other == *file || results::same_file(other, *file);
      };
      if (std::ranges::any_of(files, is_same)) fail<UsageError>("'{}' is named twice", *file);
      files.push_back(*file);
    }
    if (options_.table_file) table_file_.emplace("-o", *options_.table_file);
    if (options_.mpi_rules_file) rules_file_.emplace("--mpi-rules", *options_.mpi_rules_file);
    discard_on_end_ = job_.watchdog().on_end([this] {
      if (table_file_) table_file_->discard();
      if (rules_file_) rules_file_->discard();
    });
  }

  CollectiveOptions options_for(Collective collective, BufferKind buffers, bool in_place) const {
    CollectiveOptions each{is_allgather_add(collective) ? "allgather-add" : std::string(name_of(collective)),
                           collective};
    each.sweep = options_.sweep;
    each.sweep.timing.interval.reset();
    each.job = options_.job;
    each.type = options_.type;
    each.buffers = buffers;
    each.in_place = in_place;
    each.read_output = collective != Collective::barrier;
    return each;
  }

  static bool has_buffers(Collective collective) { return collective != Collective::barrier; }
  static bool has_place(Collective collective) { return blocks_of(collective, 1).input > 0; }

  void add_library_search(const CollectiveOptions& options, Group& group) {
    const auto search = options_.print ? choices_in_force : search_library;
    library_.push_back({options});
    searches_.push_back({options, &group, [this, search, &found = library_.back()](const SizeClass& sizes) {
                           found.add(search(comparer_, found.options, sizes));
                         }});
  }

  void add_library_searches(Collective collective) {
    for (const BufferKind buffers :
         has_buffers(collective) ? options_.buffers : std::vector{BufferKind::shared}) {
      for (const coll::InPlace place :
           has_place(collective) ? options_.places : std::vector{coll::InPlace::no})
        add_library_search(options_for(collective, buffers, place == coll::InPlace::yes), job_.whole());
    }
  }

  /// To MPI, an all-gather-add is an allgather.
  void add_mpi_search(Collective collective, const std::vector<std::uint64_t>& bytes) {
    const auto is_same = [&](const auto& found) { return found.options.collective == family_of(collective); };
    if (std::ranges::any_of(mpi_, is_same)) return;
    mpi_.push_back({options_for(family_of(collective), BufferKind::ordinary, false)});
    mpi_.back().options.sweep.sizes = bytes;
    if (rule_safety(collective).safe.empty()) return;
    searches_.push_back(
        {mpi_.back().options, &job_.whole(), [this, &found = mpi_.back()](const SizeClass& sizes) {
           found.add(search_mpi(comparer_, found.options, sizes));
         }});
  }

  /// Calls that differ only in their size make one search. Open MPI's rules are for communicators of one
  /// size.
  void add_searches_of_workload() {
    job_.warn_unused({"--buffers", "--place", "--dtype", "--sizes"}, "the workload says what to search");
    const results::Workload workload = read_workload(job_, *options_.workload_file);
    const WorkloadStep step(workload, std::bind_front(&Job::read_file, &job_));
    std::map<std::string, Group*> groups{{"", &job_.whole()}};
    std::map<std::tuple<std::string, Collective, BufferKind, bool, DataType>, std::vector<std::uint64_t>>
        sizes;
    std::map<Collective, std::vector<std::uint64_t>> sizes_for_mpi;
    Words not_searched;
    for (const WorkloadStep::Call& call : step.calls) {
      const CollectiveOptions& each = call.options;
      if (std::ranges::count(options_.collectives, each.collective) == 0) continue;
      if (!groups.contains(call.group)) groups[call.group] = &job_.split(call.partition);
      const bool suits_a_rule =
          !each.uneven() && each.layout.empty() && (call.bytes() > 0 || !has_buffers(each.collective));
      const bool for_library =
          suits_a_rule && tunes_library() && groups[call.group]->are_all_alike(job_.context().topology());
      const bool for_mpi = suits_a_rule && options_.mpi_rules_file && call.group.empty() && !call.async;
      if (for_library)
        sizes[{call.group, each.collective, each.buffers, each.in_place, each.type}].push_back(call.bytes());
      if (for_mpi)
        sizes_for_mpi[family_of(each.collective)].push_back(round_up(
            call.bytes(), size_of(options_.type) *
                              std::max<std::size_t>(blocks_of(each.collective, job_.size()).input, 1)));
      if (!for_library && !for_mpi) not_searched.emplace_back(call.name);
    }
    for (const auto& [kind, bytes] : sizes) {
      const auto& [group, collective, buffers, in_place, type] = kind;
      CollectiveOptions options = options_for(collective, buffers, in_place);
      options.type = type;
      options.sweep.sizes = bytes;
      add_library_search(options, *groups[group]);
      has_groups_ = has_groups_ || !group.empty();
    }
    for (const auto& [collective, bytes] : sizes_for_mpi) add_mpi_search(collective, bytes);
    if (!not_searched.empty()) left_out_ = "No rule can describe " + printable(joined(not_searched, ", "));
    if (searches_.empty()) fail<UsageError>("{}: it has no call that a rule can tune", workload.file);
  }

  std::string heading(std::string_view summary) const {
    return comments({fmt::format("fabmark-tune on {} ranks: {}", job_.size(), summary), left_out_,
                     job_.context().oversubscribed()
                         ? "Ranks outnumbered their cores, so only gains on slow links mean anything"
                         : ""});
  }

  void write_table() {
    coll::TuningTable table;
    // A group has another topology than its job.
    if (!has_groups_) table.topology = job_.context().topology().nodes_and_sockets();
    for (const auto& [options, sizes, winners] : library_) {
      for (const auto& range : merged(winners)) {
        coll::TuningRule rule{.collective = options.collective, .sizes = range.sizes, .choices = range.way};
        if (has_buffers(rule.collective)) rule.buffers = options.buffers;
        if (has_place(rule.collective))
          rule.in_place = options.in_place ? coll::InPlace::yes : coll::InPlace::no;
        rule.comment = options_.print ? range.remark : range.gain_text();
        table.rules.push_back(rule);
      }
    }
    const std::string text =
        heading(options_.print ? "the choices in force"
                               : gain_summary(library_) + ", over the library's own choices") +
        table.text();
    if (table_file_) table_file_->write(text);
    if (is_on_screen(options_.table_file)) return;
    job_.reporter()->show_text(text);
    job_.remark(table_file_ ? fmt::format("To use it: mpirun -x FABMARK_TUNING={} ...",
                                          for_shell(*options_.table_file))
                            : "-o FILE keeps this table, for FABMARK_TUNING=FILE");
  }

  void write_mpi_rules() {
    std::string top = heading(gain_summary(mpi_) + ", over Open MPI's own choices");
    std::vector<MpiWinners> all;
    std::string lines;
    for (const auto& [options, sizes, winners] : mpi_) {
      if (const RuleSafety safety = rule_safety(options.collective); safety.safe.empty()) {
        top += fmt::format("# No rules for {}: {}\n", name_of(options.collective), safety.hazard);
        continue;
      }
      all.push_back({options.collective, merged(winners)});
      for (const auto& range : all.back().ranges) {
        lines += fmt::format("{:<14} {:<9} {:<26} {}\n", name_of(options.collective), range.sizes.text(),
                             range.way.text(), range.gain_text());
      }
    }
    rules_file_->write(top + mpi_rules_text(all, job_.size()));
    if (is_on_screen(options_.mpi_rules_file)) return;
    job_.reporter()->show_text(top + lines +
                               comments({fmt::format("To use them: mpirun --mca coll_tuned_use_dynamic_rules "
                                                     "1 --mca coll_tuned_dynamic_rules_filename {} ...",
                                                     for_shell(*options_.mpi_rules_file)),
                                         "They have no effect on calls that han, ucc or hcoll takes; --mca "
                                         "coll_tuned_priority 100 prevents that"}));
  }

  static bool is_on_screen(const std::optional<std::string>& file) {
    return file && results::is_standard_output(*file);
  }

  Job& job_;
  const TuneOptions& options_;
  Comparer comparer_;
  std::optional<results::DocumentFile> table_file_;
  std::optional<results::DocumentFile> rules_file_;
  Watchdog::Hook discard_on_end_;
  std::list<Findings<coll::Choices>> library_;  // lists, as the searches refer to their items
  std::list<Findings<coll::MpiAlgorithm>> mpi_;
  std::vector<Search> searches_;
  std::string left_out_;
  bool has_groups_ = false;
};

}  // namespace

void tune(Job& job, const TuneOptions& options) { Tuner(job, options).run(); }

}  // namespace fabmark::bench
