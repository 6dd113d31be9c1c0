#pragma once

#include <string>
#include <vector>

#include "bench/p2p/loops/channel.hpp"
#include "bench/p2p/options.hpp"

// The command lines of libfabric's fabtests 2.6, as docs/migrating.md lists them.
namespace fabmark::bench {

/// A program's arguments, with the forms that only getopt reads replaced. Under the name of one of fabtests'
/// programs, the options that stand for that program come first.
std::vector<std::string> translate_fabtests_words(std::vector<std::string> words);

/// The options that only fabtests has. Those without a meaning here are refused, each with its reason.
void add_fabtests_options(CommandLine& command_line, TwoHostOptions& options);

/// Call it after finish_options.
void finish_fabtests_options(const CommandLine& command_line, TwoHostOptions& options);

/// What those options add to a row's settings: nothing, or words that each start with a blank.
std::string fabtests_settings(const Channel& channel);

}  // namespace fabmark::bench
