#include "bench/p2p/server.hpp"

#include "cli/main.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  using namespace bench;
  return cli::run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Serves clients of fabmark-pingpong, fabmark-bandwidth, fabmark-rma and fabmark-atomic, one after "
        "another, until it is stopped. It serves only clients that have the same FABMARK_TOKEN. Without a "
        "token, it needs --no-token or a loopback address.",
        {"FABMARK_TOKEN=sesame fabmark-server --max-memory 4G   # on the server",
         "FABMARK_TOKEN=sesame fabmark-pingpong SERVER          # on the client"});
    TwoHostOptions options;
    add_server_options(command_line, options);
    command_line.parse();
    finish_server_options(command_line, options);
    return run_server(options);
  });
}
