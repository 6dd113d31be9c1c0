#include "bench/p2p/main.hpp"

using namespace fabmark;
using namespace bench;

namespace {

template <class Enum>
void one_or_all(CommandLine& command_line, const std::string& names, const std::string& placeholder,
                std::optional<Enum>& choice) {
  command_line.value(names, placeholder, fmt::format("all (default), {}", joined_names<Enum>(", ")),
                     [&choice](std::string_view given) {
                       choice = given == "all" ? std::nullopt : std::optional(parse_name<Enum>(given));
                     });
  command_line.suggest("all " + joined_names<Enum>(" "));
}

}  // namespace

int main(int argc, char** argv) {
  return run_two_hosts(argc, argv, [](CommandLine& command_line, TwoHostOptions& options) {
    AtomicChoice& atomics = options.atomics;
    options.config.benchmark = Benchmark::atomic;
    options.default_sizes = "0";
    command_line.describe(
        "Latency and rate of remote atomic operations, checked against a serial model. "
        "-S gives the bytes of one operation, and 0 means one element.",
        {"fabmark-atomic --local -o sum -z uint64", "fabmark-atomic --local -o cswap --pattern latency",
         "fabmark-atomic                    # on the server",
         "fabmark-atomic -z int32 SERVER    # on the client"});
    one_or_all(command_line, "-o,--operation", "OP", atomics.op);
    one_or_all(command_line, "-z,--type", "TYPE", atomics.type);
    one_or_all(command_line, "--form", "FORM", atomics.form);
    add_pattern_option(command_line, {Pattern::latency, Pattern::window},
                       "One at a time, or windows (default: both)",
                       [&atomics](Pattern pattern) { atomics.pattern = pattern; });
  });
}
