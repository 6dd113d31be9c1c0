#include "coll/backends/mpi_algorithms.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

namespace fabmark::coll {
namespace {

/// For the algorithms that are just another one unless they have segments, which by default they have not.
constexpr int usual_segment_bytes = 128 * KiB;

[[noreturn]] void refuse_choice(std::string_view reason) {
  fail<UsageError>("choosing the MPI library's algorithm is not offered {}", reason);
}

/// Each start makes Open MPI load all of its components, so it lasts until MPI_Finalize, which first deletes
/// the attributes of MPI_COMM_SELF.
bool start_tool_interface() {
  int threading = 0;
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &threading) != MPI_SUCCESS) return false;
  int key = 0;
  MPI_Comm_create_keyval(
      MPI_COMM_NULL_COPY_FN, [](MPI_Comm, int, void*, void*) { return MPI_T_finalize(); }, &key, nullptr);
  return MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr) == MPI_SUCCESS;
}

/// One of the control variables of Open MPI's `tuned` component.
class TunedVariable {
 public:
  explicit TunedVariable(std::string_view name) {
    static const bool started = start_tool_interface();
    if (!started ||
        MPI_T_cvar_get_index(fmt::format("coll_tuned_{}", name).c_str(), &index_) != MPI_SUCCESS ||
        MPI_T_cvar_handle_alloc(index_, nullptr, &handle_, &length_) != MPI_SUCCESS)
      refuse_choice("by this library: it takes Open MPI, with its coll component `tuned`");
  }
  TunedVariable(const TunedVariable&) = delete;
  TunedVariable& operator=(const TunedVariable&) = delete;
  ~TunedVariable() { MPI_T_cvar_handle_free(&handle_); }

  /// Of an integer or a flag.
  int number() const {
    int value = 0;
    bootstrap::check_mpi("MPI_T_cvar_read", MPI_T_cvar_read(handle_, &value));
    return value;
  }

  std::string text() const {
    std::vector<char> value(length_ + 1);
    bootstrap::check_mpi("MPI_T_cvar_read", MPI_T_cvar_read(handle_, value.data()));
    return value.data();
  }

  /// Returns the old value.
  int exchange(int value) {
    const int old = number();
    if (value != old && MPI_T_cvar_write(handle_, &value) != MPI_SUCCESS)
      refuse_choice("by this Open MPI, which does not let a program set its coll_tuned variables");
    return old;
  }

  /// The numbers and names that the variable can take.
  std::vector<MpiAlgorithm> enumerators() const {
    MPI_T_enum values = MPI_T_ENUM_NULL;
    MPI_T_cvar_get_info(index_, nullptr, nullptr, nullptr, nullptr, &values, nullptr, nullptr, nullptr,
                        nullptr);
    int count = 0;
    bootstrap::check_mpi("MPI_T_enum_get_info", MPI_T_enum_get_info(values, &count, nullptr, nullptr));
    std::vector<MpiAlgorithm> all(count);
    for (int i = 0; i < count; ++i) {
      std::array<char, 128> name{};
      int length = name.size();
      MPI_T_enum_get_item(values, i, &all[i].number, name.data(), &length);
      if (all[i].number != 0) all[i].name = name.data();
    }
    return all;
  }

 private:
  int index_ = 0;
  int length_ = 0;
  MPI_T_cvar_handle handle_ = MPI_T_CVAR_HANDLE_NULL;
};

TunedVariable algorithm_variable(Collective collective, std::string_view suffix = "") {
  return TunedVariable(fmt::format("{}_algorithm{}", mpi_collective_of(collective).name, suffix));
}

/// The name of the algorithm to which this one passes the problem, or nothing. The conditions are those in
/// ompi/mca/coll/base of Open MPI 4.1 and 5.0.
std::string_view fallback_of(const MpiAlgorithm& algorithm, const Problem& problem, std::size_t ranks) {
  const std::string& name = algorithm.name;
  const std::size_t count = problem.count;
  const std::size_t segment = algorithm.segment_bytes / problem.element_size;
  switch (family_of(problem.collective)) {
    case Collective::allreduce:
      if (name == "ring" && count < ranks) return "recursive_doubling";
      if (name == "segmented_ring" && (segment == 0 || count < ranks * segment)) return "ring";
      return name == "rabenseifner" && count < std::bit_floor(ranks) ? "basic_linear" : "";
    case Collective::allgather:
      if (name == "recursive_doubling" && !std::has_single_bit(ranks)) return "bruck";
      return name == "neighbor" && ranks % 2 != 0 ? "ring" : "";
    case Collective::broadcast:
      if (name == "split_binary_tree" && count / 2 < std::max<std::size_t>(segment, 1)) return "chain";
      return name.starts_with("scatter_allgather") && count < ranks ? "basic_linear" : "";
    case Collective::reduce:
      return name == "rabenseifner" && count < std::bit_floor(ranks) ? "linear" : "";
    case Collective::reduce_scatter:
      return name == "recursive_doubling" && count * ranks > std::numeric_limits<int>::max() ? "basic_linear"
                                                                                             : "";
    default:
      return "";
  }
}

}  // namespace

std::string MpiAlgorithm::text() const {
  const std::string plain = fmt::format("{}:{}", number, name);
  return segment_bytes == 0 ? plain : fmt::format("{}/{}", plain, format_bytes(segment_bytes));
}

MpiCollective mpi_collective_of(Collective collective) {
  // clang-format off
  switch (collective) {
    case Collective::add_first:
    case Collective::gather_first:
    case Collective::allgather:      return {"allgather", 0};
    case Collective::allreduce:      return {"allreduce", 2};
    case Collective::reduce_scatter: return {"reduce_scatter_block", 13};
    case Collective::broadcast:      return {"bcast", 7};
    case Collective::alltoall:       return {"alltoall", 3};
    case Collective::reduce:         return {"reduce", 11};
    case Collective::gather:         return {"gather", 9};
    case Collective::scatter:        return {"scatter", 15};
    case Collective::barrier:        break;
  }
  // clang-format on
  return {"barrier", 6};
}

void allow_choosing_mpi_algorithms() { setenv("OMPI_MCA_coll_tuned_use_dynamic_rules", "1", 0); }

std::vector<MpiAlgorithm> mpi_algorithms_of(Collective collective, int ranks) {
  if (TunedVariable("priority").number() < 0) refuse_choice("while coll_tuned_priority is negative");
  if (TunedVariable("use_dynamic_rules").number() == 0)
    refuse_choice("while coll_tuned_use_dynamic_rules is set to 0");
  if (!TunedVariable("dynamic_rules_filename").text().empty())
    refuse_choice("while coll_tuned_dynamic_rules_filename is set, as in Open MPI 4 its rules would win");
  if (ranks == 1) refuse_choice("on one rank, where Open MPI runs none");

  std::vector<MpiAlgorithm> algorithms = algorithm_variable(collective).enumerators();
  std::erase_if(algorithms, [&](const MpiAlgorithm& each) { return each.name == "two_proc" && ranks != 2; });
  for (MpiAlgorithm& each : algorithms) {
    const bool needs_segments = each.name == "segmented_ring" || each.name == "pipeline";
    const bool takes_segments =
        each.name == "chain" || each.name.ends_with("_tree") || each.name.ends_with("nomial");
    if (needs_segments || takes_segments)
      each.segment_bytes = algorithm_variable(collective, "_segmentsize").number();
    if (needs_segments && each.segment_bytes == 0) each.segment_bytes = usual_segment_bytes;
    if (each.name == "chain") each.fanout = algorithm_variable(collective, "_chain_fanout").number();
  }
  return algorithms;
}

MpiAlgorithm mpi_algorithm_that_runs(const MpiAlgorithm& asked, const Problem& problem, int ranks) {
  // Every algorithm passes an all-to-all in place to one routine, which has no number.
  if (problem.collective == Collective::alltoall && problem.in_place) return {};
  const std::vector<MpiAlgorithm> all = mpi_algorithms_of(problem.collective, ranks);
  const auto other = std::ranges::find(all, fallback_of(asked, problem, ranks), &MpiAlgorithm::name);
  return other == all.end() ? asked : mpi_algorithm_that_runs(*other, problem, ranks);
}

MPI_Comm communicator_with(const MpiAlgorithm& algorithm, Collective collective,
                           bootstrap::MpiBootstrap& bootstrap) {
  // A communicator keeps the values that the variables have when it is made.
  MpiAlgorithm swapped = algorithm;
  const auto swap_variables = [&] {
    swapped.number = algorithm_variable(collective).exchange(swapped.number);
    if (algorithm.segment_bytes != 0)
      swapped.segment_bytes = algorithm_variable(collective, "_segmentsize").exchange(swapped.segment_bytes);
  };
  bootstrap.together(swap_variables);

  // Without this key a component of higher priority, such as han, ucc or hcoll, would take the call.
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "ompi_comm_coll_preference", "tuned");
  MPI_Comm duplicate = MPI_COMM_NULL;
  const bootstrap::Activity::Waiting waiting(bootstrap.activity());
  const int code = MPI_Comm_dup_with_info(bootstrap.comm(), info, &duplicate);
  MPI_Info_free(&info);
  swap_variables();
  bootstrap::check_mpi("MPI_Comm_dup_with_info", code);
  return duplicate;
}

}  // namespace fabmark::coll
